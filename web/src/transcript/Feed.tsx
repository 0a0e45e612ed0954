import { ArrowDown } from "lucide-react";
import { type KeyboardEvent, useLayoutEffect, useMemo, useRef, useState } from "react";
import { type CustomContainerComponentProps, Virtualizer } from "virtua";
import type { Session } from "../session/useSession.ts";
import { Button } from "../ui/Button.tsx";
import { RowView, rowNames } from "./RowView.tsx";
import { isWaiting, type Row } from "./rows.ts";
import { focusRequest, useRequestKey } from "./useRequestKey.ts";
import { useStickToEnd } from "./useStickToEnd.ts";

/** Left to itself, the list would guess from the first rows that it sees, and one of them may be a mile high. */
const typicalRow = 64;
const loadAhead = 1500;

/** The rows of a conversation, of which only those near the screen are drawn. */
export function Feed({ session, rows }: { session: Session; rows: Row[] }) {
  const { log, loadOlder, olderError } = session;
  const scroller = useRef<HTMLElement>(null);
  const { away, toEnd } = useStickToEnd(scroller, (top) => top < loadAhead && !olderError && loadOlder());

  const first = useRef(log.first);
  const prepended = log.first < first.current;
  useLayoutEffect(() => {
    first.current = log.first;
  });

  // Whoever sends a prompt wants to see what comes of it. A queued one that starts must not disturb a reader.
  const prompt = rows.findLast(({ item }) => item.kind === "user")?.key;
  const wasRunning = useRef(false);
  useLayoutEffect(() => {
    if (prompt && !wasRunning.current) toEnd();
  }, [prompt, toEnd]);
  useLayoutEffect(() => {
    wasRunning.current = session.running !== undefined;
  });

  const [focused, setFocused] = useState<string>();
  const waiting = session.requests.length > 0;
  const keepMounted = useMemo(
    () => (focused || waiting ? rows.flatMap((row, i) => (row.key === focused || isWaiting(row) ? i : [])) : []),
    [rows, focused, waiting],
  );

  useRequestKey(scroller, waiting);

  return (
    <div className="feed">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to */}
      <section ref={scroller} className="feed-scroller" aria-label="Transcript" tabIndex={0}>
        <div className="feed-head">
          {log.first > 1 && (
            <Button variant="secondary" size="small" title={olderError} onClick={loadOlder}>
              {olderError ? "Earlier messages did not load. Try again" : "Load earlier messages"}
            </Button>
          )}
        </div>
        <Virtualizer
          as={List}
          data={rows}
          shift={prepended}
          itemSize={typicalRow}
          bufferSize={600}
          keepMounted={keepMounted}
        >
          {({ key, ...row }, i) => (
            <article
              key={key}
              className="row"
              data-kind={row.item.kind}
              aria-label={rowNames[row.item.kind]}
              aria-posinset={i + 1}
              aria-setsize={log.first > 1 ? -1 : rows.length}
              aria-busy={row.item.kind === "message" && row.item.streaming}
              tabIndex={-1}
              onFocus={() => setFocused(key)}
              onBlur={() => setFocused(undefined)}
              onKeyDown={stepThroughRows}
            >
              <RowView {...row} />
            </article>
          )}
        </Virtualizer>
      </section>
      {away && (
        <Button
          className="feed-jump"
          variant={waiting ? "primary" : "secondary"}
          onClick={() => {
            toEnd();
            if (waiting) focusRequest(scroller.current);
            else scroller.current?.focus();
          }}
        >
          <ArrowDown /> {waiting ? "A request is waiting" : "Jump to latest"}
        </Button>
      )}
    </div>
  );
}

function List(props: CustomContainerComponentProps) {
  return <div role="feed" aria-label="Conversation" {...props} />;
}

/** In a feed, Page Up and Page Down move from one article to the next. */
function stepThroughRows(event: KeyboardEvent<HTMLElement>) {
  const step = { PageUp: -1, PageDown: 1 }[event.key];
  const row = event.currentTarget;
  // After a click the reader expects a page, and so does one in a row that is taller than the screen.
  if (!step || event.target !== row || !row.matches(":focus-visible") || row.offsetHeight > innerHeight) return;
  const next = row
    .closest("[role=feed]")
    ?.querySelector<HTMLElement>(`[aria-posinset="${Number(row.ariaPosInSet) + step}"]`);
  if (!next) return;
  event.preventDefault();
  next.focus();
}
