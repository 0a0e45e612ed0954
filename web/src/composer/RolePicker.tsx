import { useQuery } from "@tanstack/react-query";
import { UserRound, UserRoundX, UsersRound } from "lucide-react";
import { reins, useNode } from "../app/api.ts";
import { useHarnessTitle } from "../harnesses/queries.ts";
import { oneLine } from "../markdown/text.ts";
import { facts, relative } from "../transcript/format.ts";
import { Picker } from "./Pickers.tsx";
import type { Choice } from "./settings.ts";
import type { Target } from "./target.ts";

/** The name that takes a session's expert or team away. */
export const nobody = "none";

/** Chooses an expert or a team. It is not shown in a workspace that has neither. */
export function RolePicker({ target }: { target: Target }) {
  const { dir, settings } = target;
  const titleOf = useHarnessTitle();
  const node = useNode();
  const { data, refetch } = useQuery({
    queryKey: ["experts", dir, node],
    queryFn: ({ signal }) => reins.get("/v1/experts", { query: { dir, node }, signal }),
  });
  const { experts = [], teams = [], problems = [] } = data ?? {};
  const name = [settings.team, settings.expert].find((name) => name && name !== nobody);
  if (!name && experts.length + teams.length + problems.length === 0) return null;

  const choices: Choice[] = [
    { value: "", label: "No expert", icon: UserRoundX },
    ...experts.map(({ name, harness = "", description = "" }) => ({
      value: `expert:${name}`,
      label: name,
      icon: UserRound,
      detail: facts(titleOf(harness), oneLine(description, 120)),
    })),
    ...teams.map(({ name, lead, description = "" }) => ({
      value: `team:${name}`,
      label: name,
      icon: UsersRound,
      detail: facts(`A team led by ${lead}`, oneLine(description, 120)),
    })),
  ];
  function choose(value: string) {
    const team = teams.find(({ name }) => value === `team:${name}`);
    const expert = experts.find(({ name }) => (team ? name === team.lead : value === `expert:${name}`));
    const harness = expert?.harness ? { harness: expert.harness } : {};
    target.change({ ...(team ? { team: team.name } : { expert: expert?.name ?? nobody }), ...harness });
  }
  const setting = {
    label: "Expert or team",
    value: name ? `${name === settings.team ? "team" : "expert"}:${name}` : "",
    shown: name ?? "No expert",
    choices,
    note: problems
      .slice(0, 3)
      .map(({ path, line, message }) => `${relative(path, dir)}${line ? `:${line}` : ""}: ${message}`)
      .join(" "),
    load: () => void refetch({ cancelRefetch: false }),
    choose,
  };
  return <Picker setting={setting} target={target} className={name ? "picker-lead" : "picker-short"} />;
}
