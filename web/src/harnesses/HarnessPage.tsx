import { useIsFetching } from "@tanstack/react-query";
import { ArrowRight, RefreshCw } from "lucide-react";
import { useEffect } from "react";
import { queries, useServer } from "../app/api.ts";
import { Header } from "../app/Frame.tsx";
import { Link, usePath } from "../app/router.tsx";
import { NodePicker } from "../nodes/NodePicker.tsx";
import { Button } from "../ui/Button.tsx";
import { Failure } from "../ui/Failure.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { HarnessRow } from "./HarnessRow.tsx";
import { Matrix } from "./Matrix.tsx";
import { useHarnesses, useSheets } from "./queries.ts";
import "../styles/page.css";
import "./harnesses.css";

const recheck = () => void queries.invalidateQueries({ queryKey: ["harnesses"] }, { cancelRefetch: false });

/** With `onStart` it is the first-run screen. */
export default function HarnessPage({ onStart }: { onStart?: () => void }) {
  const features = usePath() === "/harnesses/features";
  const checking = useIsFetching({ queryKey: ["harnesses"] }) > 0;
  // A login happens in a terminal, and the person then comes back.
  useEffect(() => {
    addEventListener("focus", recheck);
    return () => removeEventListener("focus", recheck);
  }, []);

  const actions = (
    <Button variant="ghost" size="small" aria-label="Check again" aria-busy={checking} onClick={recheck}>
      {checking ? <Spinner /> : <RefreshCw />}
      <span className="wide-only">Check again</span>
    </Button>
  );
  return (
    <>
      <Header title={onStart ? "Welcome" : "Harnesses"} actions={actions}>
        {!onStart && (
          <nav className="tabs" aria-label="Views">
            <Link to="/harnesses" aria-current={features ? undefined : "page"}>
              Setup
            </Link>
            <Link to="/harnesses/features" aria-current={features ? "page" : undefined}>
              Features
            </Link>
          </nav>
        )}
        <NodePicker />
      </Header>
      {features ? <Features /> : <Setup onStart={onStart} />}
    </>
  );
}

function Loading({ children }: { children: string }) {
  return (
    <p className="page-loading" role="status">
      <Spinner />
      {children}
    </p>
  );
}

function Features() {
  const { data, error, refetch } = useSheets();
  if (data) return <Matrix sheets={data} />;
  return (
    <div className="page">
      {error ? <Failure error={error} retry={refetch} /> : <Loading>Weighing the evidence…</Loading>}
    </div>
  );
}

function Setup({ onStart }: { onStart?: () => void }) {
  const { scripted } = useServer();
  const { data: harnesses, error, isPending, refetch } = useHarnesses({ staleTime: 2000 }); // a cool-down may have begun
  const sheets = useSheets().data;
  const ready = harnesses?.find(({ state }) => state === "ready");
  const groups = Map.groupBy(harnesses ?? [], ({ state }) =>
    state === "not_installed" ? "Not installed" : "On this machine",
  );
  return (
    <div className="page">
      {onStart ? (
        <div className="welcome">
          <h2>{ready ? `${ready.title} is ready` : "Set up a harness to begin"}</h2>
          <p>
            A harness is a coding agent's command-line program. Reins runs any of them, under one set of permissions,
            and lets a conversation move between them.
          </p>
          {ready && (
            <Button variant="primary" onClick={onStart}>
              Start a chat
              <ArrowRight />
            </Button>
          )}
          {!ready && !scripted && (
            <p>
              To look around without an account, run <code>reins web --scripted</code>.
            </p>
          )}
        </div>
      ) : (
        <p className="page-lead">
          Reins uses each harness with your own login. A probe checks its features on a scripted model, and spends
          nothing.
        </p>
      )}
      <Failure error={error} retry={refetch} />
      {isPending && <Loading>Checking what is installed…</Loading>}
      {(["On this machine", "Not installed"] as const).map(
        (title) =>
          groups.has(title) && (
            <section key={title} aria-label={title}>
              <h2 className="page-label">{title}</h2>
              <ul className="page-list">
                {groups.get(title)?.map((harness) => (
                  <HarnessRow
                    key={harness.name}
                    harness={harness}
                    sheet={sheets?.find((sheet) => sheet.harness === harness.name)}
                  />
                ))}
              </ul>
            </section>
          ),
      )}
    </div>
  );
}
