import { LocateFixed } from "lucide-react";
import { type CSSProperties, createContext, type KeyboardEvent, use, useEffect, useId, useRef, useState } from "react";
import { oneLine } from "../markdown/text.ts";
import { Button } from "../ui/Button.tsx";
import { Figures, KindIcon, StateIcon, useDoer } from "./figures.tsx";
import { type Box, type Level, layOut, stepsIn } from "./layout.ts";
import { holds, isActive, type Pass, type Step, telling } from "./steps.ts";
import { states } from "./words.ts";
import "./graph.css";

interface Props {
  steps: Step[];
  /** The path of the step that is open. */
  open?: string;
  onOpen(step: Step): void;
}

interface Controls extends Omit<Props, "steps"> {
  /** The one step that Tab stops at. */
  stop?: string;
  onFocus(step: Step): void;
  onChoose(group: Step, pass: Pass): void;
}

const ControlsContext = createContext<Controls>({ onOpen() {}, onFocus() {}, onChoose() {} });

/** A flow's steps: nested lists, which a wide screen draws as a graph. It keeps the work in sight until it is touched. */
export function Graph({ steps, open, onOpen }: Props) {
  const [chosen, setChosen] = useState<ReadonlyMap<string, number>>(new Map());
  const [focused, setFocused] = useState<string>();
  const [following, setFollowing] = useState(true);
  const level = layOut(
    steps,
    (group) =>
      group.passes.find(({ number }) => number === chosen.get(group.path)) ??
      group.passes.find((pass) => open && holds(pass.steps, open)) ??
      telling(group),
  );
  const shown = stepsIn(level);
  const current = (
    shown.findLast(({ state }) => state === "waiting") ??
    shown.find((step) => isActive(step) && step.passes.length === 0) ??
    shown.findLast(({ state }) => state === "failed" || state === "interrupted")
  )?.path;
  const stop = [focused, open, current].find((path) => shown.some((step) => step.path === path)) ?? shown[0]?.path;

  const scroller = useRef<HTMLElement>(null);
  const inSight = open ?? (following ? current : undefined);
  useEffect(() => {
    const element = scroller.current;
    if (!inSight || !element) return;
    // It is called at once, and again when a request or a panel takes room.
    const observer = new ResizeObserver(() =>
      findStep(element, inSight)?.scrollIntoView({ block: "nearest", inline: "nearest" }),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, [inSight]);

  function follow() {
    setChosen(new Map());
    setFollowing(true);
    if (current) findStep(scroller.current, current)?.focus();
  }
  const letGo = () => setFollowing(false);
  const controls: Controls = {
    open,
    stop,
    onOpen,
    onFocus: ({ path }) => setFocused(path),
    onChoose: ({ path }, { number }) => setChosen(new Map(chosen).set(path, number)),
  };
  return (
    <div className="graph">
      <section
        ref={scroller}
        className="graph-scroller"
        aria-label="Steps"
        onWheel={letGo}
        onPointerDown={letGo}
        onKeyDown={(event) => {
          letGo();
          moveFocus(event);
        }}
      >
        <ControlsContext value={controls}>
          <Steps level={level} />
        </ControlsContext>
      </section>
      {!following && !open && steps.some(isActive) && (
        <Button size="small" className="graph-follow" onClick={follow}>
          <LocateFixed />
          Follow the work
        </Button>
      )}
    </div>
  );
}

export const findStep = (within: ParentNode | null, path: string) =>
  within?.querySelector<HTMLElement>(`[data-step="${CSS.escape(path)}"]`);

function moveFocus(event: KeyboardEvent<HTMLElement>) {
  const all = [...event.currentTarget.querySelectorAll<HTMLElement>("[data-step]")];
  const at = all.indexOf(event.target as HTMLElement);
  const to = {
    ArrowDown: at + 1,
    ArrowRight: at + 1,
    ArrowUp: at - 1,
    ArrowLeft: at - 1,
    Home: 0,
    End: all.length - 1,
  }[event.key];
  if (at < 0 || to === undefined || event.altKey) return;
  event.preventDefault();
  all[to]?.focus();
}

/** Hands lengths to the style sheet, which on a phone has no use for them. */
const pixels = (lengths: Record<string, number>) =>
  Object.fromEntries(Object.entries(lengths).map(([name, length]) => [`--${name}`, `${length}px`])) as CSSProperties;

function Steps({ level: { width, height, boxes, edges } }: { level: Level }) {
  return (
    <div className="graph-level" style={pixels({ width, height })}>
      <svg className="graph-edges" width={width} height={height} aria-hidden="true">
        {edges.map(({ from, to, line }) => (
          <path key={`${from.id} ${to.id}`} d={line} data-ahead={to.state === "pending" || undefined} />
        ))}
      </svg>
      <ol>
        {boxes.map((box) => (
          <Node key={box.step.path} box={box} />
        ))}
      </ol>
    </div>
  );
}

function Node({ box: { step, inside, ...place } }: { box: Box }) {
  const { open, stop, onOpen, onFocus } = use(ControlsContext);
  const doer = useDoer(step);
  return (
    <li
      className="graph-node"
      style={pixels(place)}
      data-state={step.state}
      data-tone={states[step.state].tone}
      data-group={inside && ""}
    >
      <button
        type="button"
        className="graph-step"
        data-step={step.path}
        tabIndex={step.path === stop ? 0 : -1}
        aria-current={step.path === open ? "step" : undefined}
        title={step.description}
        onClick={() => onOpen(step)}
        onFocus={() => onFocus(step)}
      >
        <strong className="truncate">{oneLine(step.id)}</strong>
        <StateIcon state={step.state} />
        <span className="graph-figures">
          <Figures of={step} steps={[step]} />
        </span>
        <span className="graph-doer">
          <KindIcon step={step} />
          <span className="truncate">{doer}</span>
        </span>
        {step.needs.length > 0 && <span className="graph-needs truncate">After {step.needs.join(", ")}</span>}
      </button>
      {inside?.picker && <Passes group={step} shown={inside.pass} {...inside.picker} />}
      {inside && <Steps level={inside.level} />}
    </li>
  );
}

function Passes({ group, shown, ...size }: { group: Step; shown: Pass; cell: number; width: number; height: number }) {
  const { onChoose } = use(ControlsContext);
  const name = useId();
  return (
    <div
      className="graph-passes"
      role="radiogroup"
      aria-label={`${group.repeats === "for_each" ? "Items" : "Rounds"} of ${group.id}`}
      style={pixels(size)}
      data-dense={size.cell < 24 || undefined}
    >
      {group.passes.map((pass) => {
        const label = `${pass.label}: ${states[pass.state].label}`;
        return (
          <label key={pass.number} title={label} data-tone={states[pass.state].tone} data-state={pass.state}>
            <input
              type="radio"
              name={name}
              aria-label={label}
              checked={pass === shown}
              onChange={() => onChoose(group, pass)}
            />
            <span aria-hidden>{pass.number}</span>
          </label>
        );
      })}
    </div>
  );
}
