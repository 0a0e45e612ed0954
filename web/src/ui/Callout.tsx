import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import "./controls.css";

const icons = { neutral: Info, info: Info, warning: TriangleAlert, danger: CircleAlert };

/** A message in the flow of the page. One of danger is announced as it appears. */
export function Callout(props: { tone: keyof typeof icons; children: ReactNode; actions?: ReactNode }) {
  const Icon = icons[props.tone];
  return (
    <div className="callout" data-tone={props.tone} role={props.tone === "danger" ? "alert" : "status"}>
      <Icon />
      <div className="callout-text">{props.children}</div>
      {props.actions && <div className="callout-actions">{props.actions}</div>}
    </div>
  );
}
