import { FileDiff, Undo2 } from "lucide-react";
import { use } from "react";
import { confirmUndo } from "../changes/actions.tsx";
import { panel } from "../changes/panel.ts";
import { oneLine } from "../markdown/text.ts";
import type { ItemOf } from "../session/model.ts";
import { Button } from "../ui/Button.tsx";
import { DiffStat } from "./Diff.tsx";
import { count } from "./format.ts";
import { RemediesContext } from "./Status.tsx";
import { ScopeContext, useWhole } from "./scope.ts";

const namesShown = 5;

const namesOf = (files: { path: string }[]) =>
  files
    .slice(0, namesShown)
    .map(({ path }) => oneLine(path.slice(path.lastIndexOf("/") + 1)))
    .join(", ") + (files.length > namesShown ? ", …" : "");

/** What a run did to the files, whichever tool did it. */
export function Changed({ item }: { item: ItemOf<"changes"> }) {
  const { session, nested } = use(ScopeContext);
  const files = useWhole<"files.changed">(item.cut, true).data?.files ?? item.files;
  return (
    <div className="changed">
      <FileDiff />
      <strong>Changed {count(files.length, "file")}</strong>
      <DiffStat files={files} />
      <span className="truncate">{namesOf(files)}</span>
      {!nested && (
        <Button size="small" onClick={() => panel.set({ session, run: item.run })}>
          Review
        </Button>
      )}
    </div>
  );
}

export function Restored({ item }: { item: ItemOf<"restore"> }) {
  const { session, nested } = use(ScopeContext);
  const { files, runs = [] } = useWhole<"files.restored">(item.cut, true).data ?? item.restore;
  const { latestChange: latest } = use(RemediesContext);
  const redo = runs.length === 0;
  return (
    <div className="changed">
      <Undo2 />
      <strong>
        {redo ? "Brought back" : "Undid"} the changes to {count(files.length, "file")}
      </strong>
      <span className="truncate">{namesOf(files)}</span>
      {latest === item.key && !nested && (
        <Button size="small" onClick={() => confirmUndo(session)}>
          {redo ? "Undo" : "Redo"}
        </Button>
      )}
    </div>
  );
}
