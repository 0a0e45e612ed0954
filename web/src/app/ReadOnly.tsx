import { Eye } from "lucide-react";
import { Empty } from "../ui/Empty.tsx";
import { Header } from "./Frame.tsx";

/** The pages that have nothing to show without starting a program on the server. */
export const needsFullLogin = (path: string) => /^\/(harnesses(\/features)?|import)?$/.test(path);

/** Stands in for such a page. */
export function ReadOnlyPage() {
  return (
    <>
      <Header title="Read-only" />
      <Empty icon={Eye} title="This page needs a full login">
        <p>Sessions, runs of flows, schedules and usage are in the sidebar.</p>
      </Empty>
    </>
  );
}
