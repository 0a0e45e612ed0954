import { useMutation, useQuery } from "@tanstack/react-query";
import { FileDiff, GitBranch, GitMerge, Undo2, X } from "lucide-react";
import { hasCode, reins } from "../app/api.ts";
import { folderName } from "../sessions/projects.ts";
import type { SessionInfo } from "../sessions/queries.ts";
import { DiffStat } from "../transcript/Diff.tsx";
import { count } from "../transcript/format.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Callout } from "../ui/Callout.tsx";
import { Empty } from "../ui/Empty.tsx";
import { Failure } from "../ui/Failure.tsx";
import { Prose, sentence } from "../ui/Prose.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { changesKey, confirmDiscard, confirmUndo, merge } from "./actions.tsx";
import { Patch } from "./Patch.tsx";
import "./panel.css";

interface Props {
  info: SessionInfo;
  run?: string;
  /** Changes whenever the files may have. */
  version: string;
  onShowAll(): void;
  onClose(): void;
}

const focus = (element: HTMLElement | null) => element?.focus();

/** What a session, or one run, has done to the files. For a worktree, that is what has yet to be merged. */
export default function ChangesPanel({ info, run, version, onShowAll, onClose }: Props) {
  const path = { id: info.id };
  const unmerged = !run && info.worktree?.state === "present";
  const { data, error, refetch } = useQuery({
    queryKey: [...changesKey(info.id), run, unmerged, version],
    queryFn: ({ signal }) =>
      unmerged
        ? reins.get("/v1/sessions/{id}/worktree/diff", { path, signal })
        : reins.get("/v1/sessions/{id}/diff", { path, query: { run }, signal }),
    placeholderData: (before) => before,
    gcTime: 0,
  });
  const busy = info.state !== "idle";
  const undo = (
    <Button size="small" disabled={busy} onClick={() => confirmUndo(info.id, run)}>
      <Undo2 />
      {run ? "Undo from this run on" : "Undo latest"}
    </Button>
  );

  return (
    <aside className="changes" aria-label="Changes" onKeyDown={(event) => event.key === "Escape" && onClose()}>
      <div className="changes-head">
        <h2 ref={focus} tabIndex={-1}>
          {run ? "Changes of one run" : unmerged ? "Not merged yet" : "Changes"}
        </h2>
        {data && <DiffStat files={data.files} />}
        {run && (
          <Button variant="ghost" size="small" onClick={onShowAll}>
            Show all
          </Button>
        )}
        <IconButton icon={X} label="Close the changes" onClick={onClose} />
      </div>
      <div className="changes-body">
        {hasCode(error, "no_checkpoints") ? (
          <Empty icon={FileDiff} title="No checkpoints">
            <p>
              <Prose text={sentence(error)} />
            </p>
          </Empty>
        ) : error ? (
          <Failure error={error} retry={refetch} />
        ) : !data ? (
          <div className="empty">
            <Spinner label="Loading the changes" />
          </div>
        ) : data.files.length > 0 ? (
          <Patch diff={data} />
        ) : (
          <Empty icon={FileDiff} title={unmerged ? "Nothing to merge" : "No file has changed"}>
            <p>What a run does to the files appears here when it ends.</p>
          </Empty>
        )}
      </div>
      {info.worktree && !run ? (
        <WorktreeBar info={info} worktree={info.worktree} empty={!data?.files.length} />
      ) : (
        data &&
        data.files.length > 0 && (
          <div className="changes-foot">
            <span className="truncate">{busy ? "A run is under way" : count(data.files.length, "file")}</span>
            {undo}
          </div>
        )
      )}
    </aside>
  );
}

function WorktreeBar(props: { info: SessionInfo; worktree: NonNullable<SessionInfo["worktree"]>; empty: boolean }) {
  const { info, worktree } = props;
  const { mutate, data: brought, error, isPending } = useMutation({ mutationFn: () => merge(info) });
  const checkout = folderName(worktree.checkout);
  const busy = info.state !== "idle";
  return (
    <div className="changes-foot">
      <Failure error={error} />
      {brought && props.empty && (
        <Callout tone="info">
          Merged {count(brought.files.length, "file")} into {checkout}.
        </Callout>
      )}
      <span className="changes-branch" title={worktree.path}>
        <GitBranch />
        <span className="truncate">
          {worktree.state === "discarded" ? "Discarded. The next prompt makes a new worktree." : worktree.branch}
        </span>
      </span>
      {worktree.state !== "discarded" && (
        <>
          <Button size="small" disabled={busy} onClick={() => confirmDiscard(info)}>
            Discard
          </Button>
          <Button
            variant="primary"
            size="small"
            disabled={busy || props.empty}
            aria-busy={isPending}
            onClick={() => isPending || mutate()}
          >
            <GitMerge />
            Merge
          </Button>
        </>
      )}
    </div>
  );
}
