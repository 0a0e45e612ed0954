import { useQuery } from "@tanstack/react-query";
import { KeyRound, SearchX, Unplug } from "lucide-react";
import { lazy, type ReactNode, Suspense, useEffect, useState } from "react";
import { useHarnesses } from "../harnesses/queries.ts";
import { NewChat } from "../sessions/NewChat.tsx";
import { SessionPage } from "../sessions/SessionPage.tsx";
import { Button } from "../ui/Button.tsx";
import { useCell } from "../ui/cell.ts";
import { closeDialog, DialogOutlet } from "../ui/dialogs.tsx";
import { Empty } from "../ui/Empty.tsx";
import { sentence } from "../ui/Prose.tsx";
import { Toasts } from "../ui/Toasts.tsx";
import { watchActivity } from "./activity.ts";
import { loginKey, refusedKey, serverQuery, useServer } from "./api.ts";
import { Attention } from "./attention.ts";
import { Boundary } from "./Boundary.tsx";
import { Frame, Header } from "./Frame.tsx";
import { needsFullLogin, ReadOnlyPage } from "./ReadOnly.tsx";
import { Link, sessionOf, usePath } from "./router.tsx";

const HarnessPage = lazy(() => import("../harnesses/HarnessPage.tsx"));
const ComparePage = lazy(() => import("../compare/ComparePage.tsx"));
const FlowsPage = lazy(() => import("../flows/FlowsPage.tsx"));
const FlowPage = lazy(() => import("../flows/FlowPage.tsx"));
const InboxPage = lazy(() => import("../inbox/InboxPage.tsx"));
const ImportPage = lazy(() => import("../import/ImportPage.tsx"));
const SchedulesPage = lazy(() => import("../schedules/SchedulesPage.tsx"));
const NodesPage = lazy(() => import("../nodes/NodesPage.tsx"));
const UsagePage = lazy(() => import("../usage/UsagePage.tsx"));

export function App() {
  const [key, refused] = [useCell(loginKey), useCell(refusedKey)];
  if (key && key !== refused) return <LoggedIn key={key} />;
  return (
    <Alone>
      <Empty icon={KeyRound} title="This browser is not logged in">
        <p>
          Press <kbd>Enter</kbd> in the terminal where <code>reins web</code> is running, or run{" "}
          <code>reins tokens link</code>, and open the link that it prints. Each link works once.
        </p>
      </Empty>
    </Alone>
  );
}

function Alone({ children }: { children: ReactNode }) {
  useEffect(() => {
    document.title = "Reins";
  }, []);
  return (
    <main className="alone">
      <h1 className="sr-only">Reins</h1>
      {children}
    </main>
  );
}

function LoggedIn() {
  const server = useQuery(serverQuery);
  const path = usePath();
  useEffect(() => {
    const watching = new AbortController();
    watchActivity(watching.signal);
    return () => {
      watching.abort();
      closeDialog();
    };
  }, []);

  if (!server.data) {
    return (
      server.error && (
        <Alone>
          <Empty icon={Unplug} title="Reins does not answer">
            <p>{sentence(server.error)}</p>
            <Button onClick={() => server.refetch()}>Try again</Button>
          </Empty>
        </Alone>
      )
    );
  }
  return (
    <>
      <Frame>
        <Boundary key={sessionOf(path) ?? path.split("/")[1]}>
          <Suspense>
            <Page path={path} />
          </Suspense>
        </Boundary>
      </Frame>
      <DialogOutlet />
      <Toasts />
      <Attention />
    </>
  );
}

function Page({ path }: { path: string }) {
  if (useServer().read_only && needsFullLogin(path)) return <ReadOnlyPage />;
  const session = sessionOf(path);
  if (session) return path.startsWith("/flows/") ? <FlowPage id={session} /> : <SessionPage id={session} />;
  if (path === "/") return <Home />;
  if (path === "/harnesses" || path === "/harnesses/features") return <HarnessPage />;
  if (/^\/compare(\/|$)/.test(path)) return <ComparePage />;
  if (/^\/flows\/?$/.test(path)) return <FlowsPage />;
  if (/^\/schedules(\/|$)/.test(path)) return <SchedulesPage />;
  if (path === "/inbox") return <InboxPage />;
  if (path === "/import") return <ImportPage />;
  if (path === "/nodes") return <NodesPage />;
  if (path === "/usage") return <UsagePage />;
  return (
    <>
      <Header title="Not found" />
      <Empty icon={SearchX} title="There is no such page">
        <Link to="/" className="button" data-variant="secondary">
          Start a new chat
        </Link>
      </Empty>
    </>
  );
}

/** With no harness ready it shows how to get one, and stays until the person has done. */
function Home() {
  const noneReady = useHarnesses().data?.every(({ state }) => state !== "ready");
  const [firstRun, setFirstRun] = useState(false);
  if (noneReady && !firstRun) setFirstRun(true);
  return firstRun ? <HarnessPage onStart={() => setFirstRun(false)} /> : <NewChat />;
}
