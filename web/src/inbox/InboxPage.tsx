import { Inbox, MessageSquare, Workflow } from "lucide-react";
import { useRef, useState } from "react";
import { Header } from "../app/Frame.tsx";
import { Link, pathOf } from "../app/router.tsx";
import { folderName, projectOf } from "../sessions/projects.ts";
import { titleOf } from "../sessions/queries.ts";
import { count } from "../transcript/format.ts";
import { useRequestKey } from "../transcript/useRequestKey.ts";
import { Empty } from "../ui/Empty.tsx";
import { Failure } from "../ui/Failure.tsx";
import { useInbox, type Waiting } from "./queries.ts";
import { WaitingCard } from "./WaitingCard.tsx";
import "../styles/page.css";
import "./inbox.css";

/** Every request that waits, in any session or flow. */
export default function InboxPage() {
  const { data, error, refetch } = useInbox();
  const items = useArrivalOrder(data ?? []);
  const page = useRef<HTMLElement>(null);
  useRequestKey(page, items.length > 0);
  return (
    <>
      <Header title="Inbox">
        <span className="header-fact" role="status">
          {items.length > 0 && count(items.length, "request")}
        </span>
      </Header>
      {/* A card that goes hands the keyboard to its article. */}
      <article ref={page} className="page inbox" aria-label="Requests" tabIndex={-1}>
        <Failure error={error} retry={refetch} />
        {data?.length === 0 && (
          <Empty icon={Inbox} title="Nothing waits for you">
            <p>Approvals, questions and plans from all your sessions and flows gather here.</p>
          </Empty>
        )}
        {items.map(({ session, request }) => (
          <section key={request.id} className="inbox-item">
            <h2>
              <Link to={pathOf(session)}>
                {session.group === "flow" ? <Workflow role="img" aria-label="Flow" /> : <MessageSquare />}
                <span className="truncate">{titleOf(session)}</span>
              </Link>
              <span className="muted truncate">{folderName(projectOf(session))}</span>
            </h2>
            <WaitingCard waiting={{ session, request }} />
          </section>
        ))}
      </article>
    </>
  );
}

/** A new request goes last, so that it never takes the place of one that the pointer is on. */
function useArrivalOrder(items: Waiting[]): Waiting[] {
  const [places] = useState(() => new Map<string, number>());
  for (const { request } of items) if (!places.has(request.id)) places.set(request.id, places.size);
  const place = ({ request }: Waiting) => places.get(request.id) ?? 0;
  return items.toSorted((a, b) => place(a) - place(b));
}
