import { Bot } from "lucide-react";
import { type ComponentType, use, useMemo } from "react";
import { useHarnessTitle } from "../harnesses/queries.ts";
import { Markdown } from "../markdown/Markdown.tsx";
import { oneLine } from "../markdown/text.ts";
import type { ItemOf } from "../session/model.ts";
import { useSubagentRun } from "../session/useSession.ts";
import { Badge } from "../ui/Badge.tsx";
import { Button } from "../ui/Button.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { Fold } from "./Fold.tsx";
import { count } from "./format.ts";
import { type Row, rowsOf } from "./rows.ts";
import { ScopeContext, useKept } from "./scope.ts";

const rowsInStep = 50;

interface Props {
  item: ItemOf<"agent">;
  /** Draws a row of its transcript, which may be a subagent in turn. */
  RowView: ComponentType<Omit<Row, "key">>;
}

export function Subagent({ item, task, RowView }: Props & { task?: string }) {
  const titleOf = useHarnessTitle();
  const { agent, end } = item;
  return (
    <Fold
      id={item.key}
      icon={end ? <Bot /> : <Spinner label="Running" />}
      label={agent.name === "agent" ? "Subagent" : `Subagent ${oneLine(agent.name)}`}
      detail={<span className="fold-detail truncate">{oneLine(task ?? "")}</span>}
      aside={
        <>
          <span className="wide-only">{titleOf(agent.harness)}</span>
          {!end && agent.background && <Badge>In the background</Badge>}
          {end?.outcome === "completed" && <Badge tone="success">Done</Badge>}
          {end?.outcome === "failed" && <Badge tone="danger">Failed</Badge>}
          {end?.outcome === "cancelled" && <Badge>Cancelled</Badge>}
        </>
      }
    >
      <Branch item={item} RowView={RowView} />
    </Fold>
  );
}

function Branch({ item: { key, agent, end }, RowView }: Props) {
  const parent = use(ScopeContext);
  const scope = useMemo(() => ({ ...parent, session: agent.session, nested: true }), [parent, agent.session]);
  const { turn, status, error } = useSubagentRun(agent.session, agent.run);
  const [limit = rowsInStep, setLimit] = useKept<number>(`${key}/rows`);
  const rows = turn ? rowsOf(turn) : [];
  return (
    <div className="branch">
      {!turn && !error && <Spinner label="Loading" />}
      {error && <p className="muted">{status === "deleted" ? "Its transcript has been deleted." : error}</p>}
      {error && !turn && end && <Markdown text={end.text} />}
      {rows.length > limit && (
        <Button size="small" aria-expanded={false} onClick={() => setLimit(limit + rowsInStep)}>
          Show earlier ({count(rows.length - limit, "step")})
        </Button>
      )}
      <ScopeContext value={scope}>
        {rows.slice(-limit).map(({ key, ...row }) => (
          <div key={key} className="row" data-kind={row.item.kind}>
            <RowView {...row} />
          </div>
        ))}
      </ScopeContext>
    </div>
  );
}
