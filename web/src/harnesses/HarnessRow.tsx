import { Download, FlaskConical } from "lucide-react";
import { useNode } from "../app/api.ts";
import { facts } from "../transcript/format.ts";
import { Badge } from "../ui/Badge.tsx";
import { Button } from "../ui/Button.tsx";
import { CopyButton } from "../ui/CopyButton.tsx";
import { useCell } from "../ui/cell.ts";
import { Failure } from "../ui/Failure.tsx";
import { useNow } from "../ui/hooks.ts";
import { Unavailable } from "../ui/Popover.tsx";
import { Prose, sentence } from "../ui/Prose.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { type Finding, type Job, jobKey, jobs, mostAtOnce, startJob } from "./jobs.ts";
import { marks, nameOf } from "./marks.ts";
import { type Harness, type Sheet, states } from "./queries.ts";

export function HarnessRow({ harness, sheet }: { harness: Harness; sheet?: Sheet }) {
  const { name, title = name, state, version, auth, problem, fix, installable, install } = harness;
  const all = useCell(jobs);
  const job = all.get(jobKey(name, useNode()));
  const absent = state === "not_installed";
  const supported = sheet?.features.filter(({ status }) => status === "supported").length;

  const kind = absent ? "install" : "probe";
  const crowded = [...all.values()].filter((other) => other.state === "running").length >= mostAtOnce;
  let refusal = crowded ? `At most ${mostAtOnce} installations or probes run at once.` : undefined;
  if (!absent && sheet?.scriptable === false) {
    refusal = `${title} cannot use the scripted model. To probe it on your account, run: reins probe ${name} --live`;
  }
  const verb = absent ? "Install" : "Probe";
  const button = (
    <Button size="small" aria-label={`${verb} ${title}`} onClick={refusal ? undefined : () => startJob(name, kind)}>
      {absent ? <Download /> : <FlaskConical />}
      {verb}
    </Button>
  );

  return (
    <li className="harness" aria-label={title}>
      <div className="harness-line">
        <div className="harness-name">
          <h3>
            {title}
            {!absent && <Badge tone={states[state].tone}>{states[state].label}</Badge>}
            {harness.cooldown && <Cooling {...harness.cooldown} />}
          </h3>
          <p className="muted">
            {facts(
              name !== title && name,
              version && `version ${version}`,
              auth,
              !!supported && `${supported} of ${sheet?.features.length} features`,
            )}
          </p>
        </div>
        {job?.state !== "running" &&
          (!absent || installable) &&
          (refusal ? <Unavailable reason={refusal}>{button}</Unavailable> : button)}
      </div>
      {absent && !installable && (
        <p className="harness-problem">
          <Prose text={sentence(install ?? fix ?? problem ?? "")} />
        </p>
      )}
      {!absent && problem && (
        <p className="harness-problem">
          <Prose text={sentence(problem)} />
        </p>
      )}
      {!absent && fix && <Fix fix={fix} />}
      {job && <Progress job={job} title={title} checks={sheet?.features.filter(({ reach }) => reach).length} />}
    </li>
  );
}

const moment = new Intl.DateTimeFormat("en", { weekday: "short", hour: "numeric", minute: "numeric" });

function Cooling({ cause, until, estimated }: NonNullable<Harness["cooldown"]>) {
  const end = new Date(until);
  const now = useNow();
  if (end.getTime() <= now) return null;
  return (
    <Badge tone="warning">
      {cause === "overloaded" ? "Overloaded" : "Rate limited"} until {estimated && "about "}
      {moment.format(end)}
    </Badge>
  );
}

/** A fix is a command, unless it reads as a sentence. */
function Fix({ fix }: { fix: string }) {
  if (/^[A-Z][a-z]* /.test(fix)) {
    return (
      <p className="harness-problem">
        <Prose text={fix} />
      </p>
    );
  }
  return (
    <div className="harness-fix">
      <span className="muted wide-only">In a terminal</span>
      <pre>{fix}</pre>
      <CopyButton text={fix} label="Copy the command" />
    </div>
  );
}

const markOf = ({ violation, stage }: Finding) =>
  marks[violation ? "violated" : stage === "executed" ? "supported" : "pending"];

function headline({ kind, state, findings }: Job, checks?: number): string {
  if (kind === "install")
    return { running: "Installing…", done: "Installed", failed: "The installation failed" }[state];
  if (state === "running") return `Probing… ${findings.length}${checks ? ` of ${checks}` : ""} checked`;
  const held = findings.filter((finding) => markOf(finding) === marks.supported).length;
  return state === "done" ? `${held} of ${findings.length} checks held` : "The probe stopped";
}

function Progress({ job, title, checks }: { job: Job; title: string; checks?: number }) {
  const { kind, state, lines, findings, error } = job;
  return (
    <div className="job">
      <div className="harness-line">
        {state === "running" && <Spinner />}
        <strong role="status">{headline(job, checks)}</strong>
        <Button variant="ghost" size="small" onClick={job.dismiss}>
          {state === "running" ? "Cancel" : "Dismiss"}
        </Button>
      </div>
      {kind === "probe" && state === "running" && checks && (
        <progress aria-label={`Probe of ${title}`} max={checks} value={findings.length} />
      )}
      {kind === "install" && lines.length > 0 && <pre>{lines.slice(state === "failed" ? -20 : -3).join("\n")}</pre>}
      {findings.length > 0 && (
        <ul className="findings" aria-label="Findings">
          {findings.map((finding) => {
            const { icon: Icon, label, tone } = markOf(finding);
            return (
              <li key={finding.feature} data-tone={tone} data-violated={finding.violation ? "" : undefined}>
                <Icon role="img" aria-label={label} />
                <span>
                  {nameOf(finding.feature)}
                  {finding.violation && `: ${finding.violation}`}
                </span>
              </li>
            );
          })}
        </ul>
      )}
      <Failure error={error} />
    </div>
  );
}
