import { ArrowLeftRight, FoldVertical, Info, LifeBuoy, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useHarnessTitle } from "../harnesses/queries.ts";
import { LongText, prose } from "../markdown/LongText.tsx";
import type { ItemOf } from "../session/model.ts";
import { LoadWhole } from "./Fold.tsx";
import { count, facts, tokens } from "./format.ts";
import { useWhole } from "./scope.ts";

function Divider({ icon, title, detail }: { icon: ReactNode; title: string; detail: string }) {
  return (
    <div className="divider">
      <p className="divider-title">
        {icon}
        {title}
      </p>
      {detail && <p>{detail}</p>}
    </div>
  );
}

const causes = new Map<ItemOf<"switch">["move"]["cause"], string>([
  ["rate_limited", "is rate limited"],
  ["overloaded", "is overloaded"],
  ["needs_login", "needs a login"],
]);

export function Switch({ item: { move } }: { item: ItemOf<"switch"> }) {
  const titleOf = useHarnessTitle();
  const [from, to] = [titleOf(move.from), titleOf(move.to)];
  const cause = move.cause && (causes.get(move.cause) ?? "cannot go on");
  return (
    <Divider
      icon={cause ? <LifeBuoy /> : <ArrowLeftRight />}
      title={cause ? `${from} ${cause}, so ${to} carries on` : `Switched from ${from} to ${to}`}
      detail={facts(
        move.resumed && "Resumed its own session",
        move.turns ? `${count(move.turns, move.resumed ? "new turn" : "turn")} handed over` : "Nothing to hand over",
        move.omitted ? `${move.omitted} cut or left out to fit` : "",
      )}
    />
  );
}

export function Compaction({ item: { sizes } }: { item: ItemOf<"compaction"> }) {
  const { before, after } = sizes;
  const change = [before && `from ${tokens(before)}`, after && `to ${tokens(after)}`].filter(Boolean).join(" ");
  return (
    <Divider
      icon={<FoldVertical />}
      title="Context compacted"
      detail={facts(
        change && `Went ${change} tokens`,
        sizes.by_handover && "The harness starts anew from a digest",
        "The transcript keeps everything",
      )}
    />
  );
}

/** The topics of notices that say that a promise may not hold. */
const warnings = new Set(["leak", "permission", "sandbox", "trust", "untrusted"]);

export function Notice({ item }: { item: ItemOf<"notice"> }) {
  const whole = useWhole<"notice">(item.cut);
  const { topic = "", text } = whole.data ?? item.notice;
  const warns = warnings.has(topic);
  return (
    <div className="notice" data-tone={warns ? "warning" : "neutral"}>
      {warns ? <TriangleAlert role="img" aria-label="Warning" /> : <Info />}
      <div className="plain-text">
        {topic === "late_output" && <strong>After the run ended: </strong>}
        <LongText text={text} draw={prose} first={2000} />
        <LoadWhole of={[whole]} />
      </div>
    </div>
  );
}
