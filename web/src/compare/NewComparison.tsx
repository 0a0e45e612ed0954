import { useMutation } from "@tanstack/react-query";
import { Play, Plus, X } from "lucide-react";
import { type ComponentProps, useId, useState } from "react";
import { currentNode, reins, useServer } from "../app/api.ts";
import { navigate } from "../app/router.tsx";
import { type Harness, states, useHarnesses, useModels } from "../harnesses/queries.ts";
import { WorkspacePicker } from "../sessions/WorkspacePicker.tsx";
import { count } from "../transcript/format.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { cell, useCell } from "../ui/cell.ts";
import { Failure } from "../ui/Failure.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { blank, type Draft, type EntrantRow, requestOf, row, type TaskRow } from "./draft.ts";
import { comparisonPath, noteComparison } from "./queries.ts";

/** It outlives the form, so that a comparison can be tried again with a change. */
const draftCell = cell(blank);
const change = (patch: Partial<Draft>) => draftCell.set({ ...draftCell.get(), ...patch });

const changed = <T extends { key: number }>(rows: T[], key: number, patch?: Partial<T>) =>
  rows.flatMap((one) => (one.key !== key ? one : patch ? { ...one, ...patch } : []));

export function NewComparison() {
  const server = useServer();
  const { data: harnesses = [], error: unlisted } = useHarnesses();
  const draft = useCell(draftCell);
  const ready = harnesses.filter(({ state }) => state === "ready");
  const pair = ready.filter(({ anonymous }) => !anonymous).slice(0, 2);
  const { tasks, entrants = pair.map(({ name }, at) => ({ key: -at - 1, harness: name, model: "" })) } = draft;
  const dir = draft.dir || server.dir;
  const start = useMutation({
    mutationFn: () =>
      reins.post("/v1/comparisons", { query: { node: currentNode() }, body: requestOf({ ...draft, dir, entrants }) }),
    onSuccess(comparison) {
      noteComparison(comparison);
      navigate(comparisonPath(comparison.id));
      // Rights are chosen anew each time.
      change({ permission: "", allow: "" });
    },
  });
  const spare = ready.find(({ name }) => entrants.every(({ harness }) => harness !== name)) ?? ready[0] ?? harnesses[0];
  const bound = (name: "repeat" | "parallel" | "minutes" | "dollars" | "allow") => ({
    value: draft[name],
    onChange: (event: { target: { value: string } }) => change({ [name]: event.target.value }),
  });
  const usual = server.defaults.permission;
  return (
    <form
      className="page-form compare-form"
      aria-label="New comparison"
      onSubmit={(event) => {
        event.preventDefault();
        if (!start.isPending) start.mutate();
      }}
    >
      <h2>
        New comparison in <WorkspacePicker dir={dir} onChange={(dir) => change({ dir })} />
      </h2>
      {tasks.map((task, at) => (
        <TaskFields
          key={task.key}
          task={task}
          place={tasks.length > 1 ? ` ${at + 1}` : ""}
          onChange={(patch) => change({ tasks: changed(tasks, task.key, patch) })}
        />
      ))}
      <Add onClick={() => change({ tasks: [...tasks, row({ prompt: "", check: tasks.at(-1)?.check ?? "" })] })}>
        Add a task
      </Add>

      <fieldset>
        <legend>Entrants</legend>
        {entrants.map((entrant, at) => (
          <EntrantFields
            key={entrant.key}
            entrant={entrant}
            place={at + 1}
            harnesses={harnesses}
            onChange={(patch) => change({ entrants: changed(entrants, entrant.key, patch) })}
          />
        ))}
        <Add
          disabled={!spare}
          onClick={() => spare && change({ entrants: [...entrants, row({ harness: spare.name, model: "" })] })}
        >
          Add an entrant
        </Add>
      </fieldset>

      <div className="compare-row">
        <label className="labelled">
          Permission
          <select
            className="field"
            value={draft.permission}
            onChange={(event) => change({ permission: event.target.value as Draft["permission"] })}
          >
            <option value="">
              {usual === "auto" || usual === "readonly" ? `As in config: ${usual}` : "Edit the worktree, deny the rest"}
            </option>
            <option value="auto">Auto: run any command, too</option>
            <option value="readonly">Read only</option>
          </select>
        </label>
        <label className="labelled">
          Also allow, a rule a line
          <textarea className="field" rows={1} placeholder="shell:go test *" spellCheck={false} {...bound("allow")} />
        </label>
      </div>
      <div className="compare-row" data-narrow>
        <Amount label="Rounds" min={1} required {...bound("repeat")} />
        <Amount label="At once" min={1} required {...bound("parallel")} />
        <Amount label="Minutes a run" min={0} step="any" placeholder="No limit" {...bound("minutes")} />
        <Amount label="Dollars a run" min={0} step="any" placeholder="No limit" {...bound("dollars")} />
      </div>
      <Failure error={start.error ?? unlisted} />
      <div className="page-start">
        <Button type="submit" variant="primary" aria-busy={start.isPending}>
          {start.isPending ? <Spinner /> : <Play />}
          Start {count(tasks.length * entrants.length * Number(draft.repeat), "attempt")}
        </Button>
        <p className="muted">A check is a command that must succeed. It runs as you, on code that an agent wrote.</p>
      </div>
    </form>
  );
}

function Add({ children, ...rest }: ComponentProps<typeof Button>) {
  return (
    <Button variant="ghost" size="small" className="compare-add" {...rest}>
      <Plus />
      {children}
    </Button>
  );
}

function Amount({ label, ...rest }: ComponentProps<"input"> & { label: string }) {
  return (
    <label className="labelled">
      {label}
      <input className="field" type="number" {...rest} />
    </label>
  );
}

/** Changes a row, or with no patch removes it. */
type OnChange<T> = (patch?: Partial<T>) => void;

function TaskFields({ task, place, onChange }: { task: TaskRow; place: string; onChange: OnChange<TaskRow> }) {
  const { scripted } = useServer();
  return (
    <div className="compare-task">
      <label className="labelled">
        Task{place}
        <textarea
          className="field"
          rows={3}
          required
          placeholder={scripted ? "write hello.txt Hello" : "Fix the failing test in the parser."}
          value={task.prompt}
          onChange={(event) => onChange({ prompt: event.target.value })}
        />
      </label>
      <div className="compare-line">
        <label className="labelled">
          Check{place}
          <input
            className="field"
            placeholder={scripted ? "grep Hello hello.txt" : "npm ci && npm test"}
            spellCheck={false}
            autoCapitalize="off"
            value={task.check}
            onChange={(event) => onChange({ check: event.target.value })}
          />
        </label>
        {place && <IconButton icon={X} label={`Remove task${place}`} onClick={() => onChange()} />}
      </div>
    </div>
  );
}

function EntrantFields(props: {
  entrant: EntrantRow;
  place: number;
  harnesses: Harness[];
  onChange: OnChange<EntrantRow>;
}) {
  const { entrant, place, harnesses, onChange } = props;
  const [wanted, setWanted] = useState(false);
  const models = useModels(entrant.harness, wanted).data;
  const list = useId();
  return (
    <div className="compare-line">
      <select
        className="field"
        aria-label={`Harness ${place}`}
        value={entrant.harness}
        onChange={(event) => onChange({ harness: event.target.value, model: "" })}
      >
        {harnesses.map(({ name, title, state }) => (
          <option key={name} value={name}>
            {state === "ready" ? title : `${title} (${states[state].label.toLowerCase()})`}
          </option>
        ))}
      </select>
      <input
        className="field"
        aria-label={`Model ${place}`}
        placeholder="Its default model"
        list={list}
        spellCheck={false}
        autoCapitalize="off"
        value={entrant.model}
        onFocus={() => setWanted(true)}
        onChange={(event) => onChange({ model: event.target.value })}
      />
      <datalist id={list}>
        {models?.map(({ id }) => (
          <option key={id} value={id} />
        ))}
      </datalist>
      <IconButton icon={X} label={`Remove entrant ${place}`} onClick={() => onChange()} />
    </div>
  );
}
