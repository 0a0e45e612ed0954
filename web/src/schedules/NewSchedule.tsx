import { useMutation } from "@tanstack/react-query";
import { CalendarPlus } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "#client";
import { currentNode, reins, useServer } from "../app/api.ts";
import { LabelsField } from "../nodes/LabelsField.tsx";
import { WorkspacePicker } from "../sessions/WorkspacePicker.tsx";
import { Button } from "../ui/Button.tsx";
import { Failure } from "../ui/Failure.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { refreshSchedules } from "./queries.ts";
import { usualTiming, When } from "./When.tsx";
import { useWork } from "./Work.tsx";

const permissions: Record<Schemas["Permission"], string> = {
  ask: "Ask, and wait",
  auto: "Auto: never ask",
  "no-shell": "No shell",
  readonly: "Read only",
};

/** Each schedule begins from a blank form, as rights are chosen anew each time. */
export function NewSchedule() {
  const server = useServer();
  const [dir, setDir] = useState(server.dir);
  const [made, setMade] = useState(0);
  return <Form key={made} dir={dir} setDir={setDir} onMade={() => setMade(made + 1)} />;
}

function Form({ dir, setDir, onMade }: { dir: string; setDir: (dir: string) => void; onMade: () => void }) {
  const { defaults } = useServer();
  const [timing, setTiming] = useState(usualTiming);
  const [labels, setLabels] = useState<string[]>();
  const work = useWork(dir);
  const add = useMutation({
    mutationFn(form: FormData) {
      const text = (name: string) => String(form.get(name) ?? "").trim();
      const body = {
        ...timing,
        ...work.request(),
        dir,
        labels,
        name: text("name"),
        worktree: form.has("worktree"),
        skip_missed: form.has("skip_missed"),
        overlap: form.has("overlap"),
        permission: text("permission") as Schemas["Permission"],
        allow: text("allow")
          .split(/\s*\n\s*/)
          .filter(Boolean),
      };
      return reins.post("/v1/schedules", { body, query: { node: currentNode() } });
    },
    onSuccess: () => refreshSchedules().then(onMade),
  });
  return (
    <form
      className="page-form schedule-form"
      aria-label="New schedule"
      onSubmit={(event) => {
        event.preventDefault();
        if (!add.isPending) add.mutate(new FormData(event.currentTarget));
      }}
    >
      <h2>
        New schedule in <WorkspacePicker dir={dir} onChange={setDir} />
      </h2>
      {work.fields}
      <When timing={timing} onChange={setTiming} />
      <div className="schedule-fields">
        <label className="labelled">
          Permission
          <select className="field" name="permission" defaultValue={defaults.permission}>
            {Object.entries(permissions).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </label>
        <label className="labelled">
          Also allow, a rule a line
          <textarea className="field" name="allow" rows={1} placeholder="shell:go test *" spellCheck={false} />
        </label>
        <label className="labelled">
          Name
          <input
            className="field"
            name="name"
            placeholder="Made from what it runs"
            autoComplete="off"
            autoCapitalize="off"
          />
        </label>
      </div>
      <div className="schedule-switches">
        <Switch name="worktree" label="Give each firing its own git worktree" />
        <Switch name="skip_missed" label="Do not make up for times at which no server ran" />
        <Switch name="overlap" label="Fire even while an earlier firing is going" />
      </div>
      <LabelsField value={labels} onChange={setLabels} />
      <Failure error={add.error ?? work.error} />
      <Button type="submit" variant="primary" aria-busy={add.isPending}>
        {add.isPending ? <Spinner /> : <CalendarPlus />}
        Add the schedule
      </Button>
    </form>
  );
}

function Switch({ name, label }: { name: string; label: string }) {
  return (
    <label>
      <input type="checkbox" name={name} />
      {label}
    </label>
  );
}
