import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Body } from "#client";
import { reins, useNode, useServer } from "../app/api.ts";
import { InputFields } from "../flows/InputFields.tsx";
import { type Typed, valuesOf } from "../flows/inputs.ts";
import { useFlowFiles } from "../flows/queries.ts";
import { useHarnesses } from "../harnesses/queries.ts";

type Work = Pick<Body<"post", "/v1/schedules">, "prompt" | "flow" | "inputs" | "harness" | "expert" | "team">;

/** Returns the fields that say what a schedule in dir runs, and the part of the request that they make. */
export function useWork(dir: string) {
  const { defaults, scripted } = useServer();
  const harnesses = useHarnesses();
  const flows = useFlowFiles(dir);
  const node = useNode();
  const roles = useQuery({
    queryKey: ["experts", dir, node],
    queryFn: ({ signal }) => reins.get("/v1/experts", { query: { dir, node }, signal }),
  });
  const [typed, setTyped] = useState<Typed>({});
  const [chosen, choose] = useState("");
  const [prompt, setPrompt] = useState("");

  const ready = (harnesses.data ?? []).filter(({ state }) => state === "ready");
  const groups: { kind: string; label: string; items: { name: string; title?: string }[] }[] = [
    { kind: "harness", label: "A prompt for a harness", items: ready },
    { kind: "expert", label: "A prompt for an expert", items: roles.data?.experts ?? [] },
    { kind: "team", label: "A prompt for a team", items: roles.data?.teams ?? [] },
    { kind: "flow", label: "A flow", items: flows.data ?? [] },
  ];
  // Another folder may not have what was chosen.
  const offered = groups.flatMap(({ kind, items }) => items.map(({ name }) => ({ kind, name, id: `${kind}:${name}` })));
  const find = (wanted: string) => offered.find(({ id }) => id === wanted);
  const anonymous = ready.flatMap(({ name, anonymous }) => (anonymous ? `harness:${name}` : []));
  const runner =
    find(chosen) ?? find(`harness:${defaults.harness}`) ?? offered.find(({ id }) => !anonymous.includes(id));

  const flow = flows.data?.find(({ name }) => runner?.id === `flow:${name}`);

  const request = (): Work =>
    flow
      ? { flow: flow.name, inputs: valuesOf(flow.inputs, typed) }
      : { prompt, ...(runner && { [runner.kind]: runner.name }) };
  const fields = (
    <>
      <label className="labelled">
        Run
        <select className="field" value={runner?.id ?? ""} onChange={(event) => choose(event.target.value)}>
          {groups.map(
            ({ kind, label, items }) =>
              items.length > 0 && (
                <optgroup key={kind} label={label}>
                  {items.map((item) => (
                    <option key={item.name} value={`${kind}:${item.name}`}>
                      {item.title ?? item.name}
                    </option>
                  ))}
                </optgroup>
              ),
          )}
        </select>
      </label>
      {flow ? (
        <InputFields inputs={flow.inputs} typed={typed} onChange={setTyped} />
      ) : (
        <label className="labelled">
          Prompt
          <textarea
            className="field"
            rows={3}
            required
            placeholder={scripted ? "say Good morning" : "Triage the issues that were opened since yesterday."}
            value={prompt}
            onChange={(event) => setPrompt(event.target.value)}
          />
        </label>
      )}
    </>
  );
  return { fields, request, error: harnesses.error ?? flows.error ?? roles.error };
}
