import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useState } from "react";
import { reins, useNode, useServer } from "../app/api.ts";
import { flowPath, navigate } from "../app/router.tsx";
import { permissions } from "../composer/settings.ts";
import { askTrust } from "../composer/trust.tsx";
import { LabelsField } from "../nodes/LabelsField.tsx";
import type { Settings } from "../sessions/queries.ts";
import { Button } from "../ui/Button.tsx";
import { Failure } from "../ui/Failure.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { toast } from "../ui/Toasts.tsx";
import { InputFields } from "./InputFields.tsx";
import { type Typed, valuesOf } from "./inputs.ts";
import type { FlowFile } from "./queries.ts";

export function StartForm({ file, dir, source }: { file: FlowFile; dir: string; source: string }) {
  const { defaults } = useServer();
  const node = useNode();
  const [typed, setTyped] = useState<Typed>({});
  const [permission, setPermission] = useState<Settings["permission"]>();
  const [worktree, setWorktree] = useState(false);
  const [labels, setLabels] = useState<string[]>();
  const start = useMutation({
    mutationFn: async () =>
      reins.post("/v1/flow-runs", {
        query: { node },
        body: { flow: file.name, dir, inputs: valuesOf(file.inputs, typed), permission, worktree, labels },
      }),
  });
  const go = () => start.mutate(undefined, { onSuccess: ({ id }) => navigate(flowPath(id)) });
  const trustFirst = () =>
    reins
      .get("/v1/trust", { query: { dir, node } })
      .then((trust) => (trust.trusted ? go() : askTrust(trust, go)), toast);
  return (
    <form
      className="flow-form"
      aria-label={`Run ${file.name}`}
      onSubmit={(event) => {
        event.preventDefault();
        if (!start.isPending) void (file.needs_trust ? trustFirst() : go());
      }}
    >
      <InputFields inputs={file.inputs} typed={typed} onChange={setTyped} />
      <label className="labelled">
        The most that its agents may do
        <select
          className="field"
          value={permission ?? defaults.permission ?? "ask"}
          onChange={(event) => setPermission(event.target.value as Settings["permission"])}
        >
          {permissions.map(({ value, label, detail }) => (
            <option key={value} value={value}>
              {label}. {detail}
            </option>
          ))}
        </select>
      </label>
      <label className="tick">
        <input
          type="checkbox"
          checked={worktree || !!file.worktree}
          disabled={file.worktree}
          onChange={(event) => setWorktree(event.target.checked)}
        />
        In a git worktree of its own
      </label>
      <LabelsField value={labels} required={file.labels} onChange={setLabels} />
      <Failure error={start.error} />
      <div className="page-start">
        <Button type="submit" variant="primary" aria-busy={start.isPending}>
          {start.isPending ? <Spinner /> : <Play />}
          Run
        </Button>
        <p className="muted">
          <code>{source}</code> {file.needs_trust && "runs commands, so you will be asked to trust this project."}
        </p>
      </div>
    </form>
  );
}
