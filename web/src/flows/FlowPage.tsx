import { useMutation } from "@tanstack/react-query";
import { CircleStop, FileDiff, Folder, GitBranch, Play, SearchX } from "lucide-react";
import { lazy, Suspense, useMemo, useRef, useState } from "react";
import { hasCode, reins } from "../app/api.ts";
import { Header } from "../app/Frame.tsx";
import { flowPath, Link, navigate, stepOf, usePath } from "../app/router.tsx";
import { useHarnesses } from "../harnesses/queries.ts";
import { useInbox } from "../inbox/queries.ts";
import { WaitingCard } from "../inbox/WaitingCard.tsx";
import { NodeFact } from "../nodes/NodePicker.tsx";
import { folderName, projectOf } from "../sessions/projects.ts";
import { useSessionInfo } from "../sessions/queries.ts";
import { useRequestKey } from "../transcript/useRequestKey.ts";
import { Button } from "../ui/Button.tsx";
import { Empty } from "../ui/Empty.tsx";
import { Failure } from "../ui/Failure.tsx";
import { useMedia } from "../ui/hooks.ts";
import { Spinner } from "../ui/Spinner.tsx";
import { toast } from "../ui/Toasts.tsx";
import { Figures, StateBadge } from "./figures.tsx";
import { findStep, Graph } from "./Graph.tsx";
import { Overview } from "./Overview.tsx";
import { refreshFlow, useFlow } from "./queries.ts";
import { StepPanel } from "./StepPanel.tsx";
import { type Flow, flatten, isLive, treeOf } from "./steps.ts";
import "./flows.css";

const ChangesPanel = lazy(() => import("../changes/ChangesPanel.tsx"));

/** One run of a flow, at /flows/ID, with a step open at /flows/ID/STEP. */
export default function FlowPage({ id }: { id: string }) {
  const { data: flow, error, refetch } = useFlow(id);
  const missing = hasCode(error, "not_found");
  if (flow && !missing) return <Live flow={flow} />;
  return (
    <>
      <Header title={missing ? "Not found" : "Flow"} />
      {missing ? (
        <Empty icon={SearchX} title="There is no such flow">
          <p>It may have been deleted.</p>
          <Link to="/flows" className="button" data-variant="secondary">
            See the others
          </Link>
        </Empty>
      ) : (
        <div className="empty">
          {error ? <Failure error={error} retry={refetch} /> : <Spinner label="Loading the flow" />}
        </div>
      )}
    </>
  );
}

function Live({ flow }: { flow: Flow }) {
  const { id } = flow;
  useHarnesses(); // for their titles
  const info = useSessionInfo(id).data;
  const steps = useMemo(() => treeOf(flow.steps), [flow.steps]);
  const named = stepOf(usePath());
  const [comparing, setComparing] = useState(false);
  const open = comparing ? undefined : flatten(steps).find(({ path }) => path === named);
  const narrow = useMedia("(width < 1100px)");

  const page = useRef<HTMLElement>(null);
  const toggle = useRef<HTMLButtonElement>(null);
  const waiting = useInbox().data?.filter(({ session }) => session.id === id) ?? [];
  // The panel of the open step has its request.
  const docked = waiting.filter(({ request }) => request.id !== open?.request);
  useRequestKey(page, waiting.length > 0);

  function show(step?: string) {
    setComparing(false);
    navigate(flowPath(id, step), { replace: true });
  }
  function closeStep(path: string) {
    show();
    requestAnimationFrame(() => findStep(page.current, path)?.focus()); // once the graph is no longer inert
  }
  function closeChanges() {
    show();
    toggle.current?.focus();
  }
  const actions = (
    <>
      <Button
        ref={toggle}
        variant="ghost"
        size="small"
        aria-expanded={comparing}
        onClick={comparing ? closeChanges : () => setComparing(true)}
      >
        <FileDiff />
        <span className="phone-quiet">Changes</span>
      </Button>
      <Controls flow={flow} />
    </>
  );
  return (
    <>
      <Header title={flow.name} actions={actions}>
        <span role="status" className="flow-status">
          <StateBadge state={flow.state} />
        </span>
        <span className="header-fact wide-only">
          {flow.worktree ? <GitBranch role="img" aria-label="A worktree of" /> : <Folder />}
          <span className="truncate">{folderName(projectOf(flow))}</span>
        </span>
        <NodeFact name={flow.node ?? (flow.state === "queued" ? undefined : info?.node)} />
        <span className="header-fact flow-figures wide-only">
          <Figures of={{ ...flow, started: flow.created, ended: flow.updated }} steps={steps} />
        </span>
      </Header>
      {/* A card that goes hands the keyboard to its article. */}
      <article ref={page} className="with-panel flow" aria-label="Flow" tabIndex={-1}>
        <div className="conversation" inert={narrow && (comparing || !!open)}>
          <Overview flow={flow} />
          <Graph steps={steps} open={open?.path} onOpen={({ path }) => show(path)} />
          {docked.length > 0 && (
            <section className="flow-requests" aria-label="Requests">
              {docked.map((one) => (
                <WaitingCard key={one.request.id} waiting={one} />
              ))}
            </section>
          )}
        </div>
        {open && (
          <StepPanel
            key={open.path}
            step={open}
            waiting={waiting.find(({ request }) => request.id === open.request)}
            onClose={() => closeStep(open.path)}
          />
        )}
        {comparing && info && (
          <Suspense>
            <ChangesPanel
              info={info}
              version={`${flow.state} ${flow.steps.filter(({ ended }) => ended).length} ${info.last_seq}`}
              onShowAll={() => {}}
              onClose={closeChanges}
            />
          </Suspense>
        )}
      </article>
    </>
  );
}

function Controls({ flow: { id, state, final } }: { flow: Flow }) {
  const path = { id };
  const live = isLive(state);
  const { mutate, isPending } = useMutation({
    mutationFn: async (action: "cancel" | "resume") =>
      action === "cancel"
        ? reins.post("/v1/flow-runs/{id}/cancel", { path })
        : reins.post("/v1/flow-runs/{id}/resume", { path, body: {} }),
    onError: toast,
    onSettled: () => refreshFlow(id),
  });
  return (
    <>
      {!live && state !== "completed" && !final && (
        <Button
          size="small"
          variant="primary"
          disabled={isPending}
          onClick={({ detail }) => detail < 2 && mutate("resume")}
        >
          <Play />
          Resume
        </Button>
      )}
      {(live || state === "interrupted") && (
        <Button size="small" disabled={isPending} onClick={({ detail }) => detail < 2 && mutate("cancel")}>
          <CircleStop />
          Cancel
        </Button>
      )}
    </>
  );
}
