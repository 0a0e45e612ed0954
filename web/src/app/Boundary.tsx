import { CircleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Button } from "../ui/Button.tsx";
import { Empty } from "../ui/Empty.tsx";
import { sentence } from "../ui/Prose.tsx";

/** Stands in for a part that could not be drawn, or whose code an upgrade of the server has taken away. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  state: { error?: unknown } = {};

  static getDerivedStateFromError = (error: unknown) => ({ error });

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <Empty icon={CircleAlert} title="This page could not be shown">
        <p role="alert">{sentence(this.state.error)} Your sessions and drafts are safe.</p>
        <Button onClick={() => location.reload()}>Reload</Button>
      </Empty>
    );
  }
}
