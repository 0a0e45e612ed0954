import { Bot, Eye, Hand, ListChecks, type LucideIcon, MessageCircle, ShieldBan, Zap } from "lucide-react";
import { useState } from "react";
import { useServer } from "../app/api.ts";
import {
  type Feature,
  lack,
  limitOf,
  states,
  useFeatures,
  useHarnesses,
  useHarnessTitle,
  useModels,
} from "../harnesses/queries.ts";
import type { Settings } from "../sessions/queries.ts";
import { sentence } from "../ui/Prose.tsx";
import type { Target } from "./target.ts";

export interface Choice {
  value: string;
  label: string;
  icon?: LucideIcon;
  detail?: string;
  disabled?: boolean;
}

/** One of a session's settings, as its picker and its slash command both offer it. */
export interface Setting {
  label: string;
  value: string;
  /** What its button says. */
  shown: string;
  choices: Choice[];
  /** Whether it takes values beyond its choices. */
  open?: boolean;
  /** Why the harness cannot honour it. */
  refusal?: string;
  /** Why choices are missing. */
  note?: string;
  /** Fetches the choices, if that has been put off. */
  load?(): void;
  choose(value: string): void;
}

type Promised = Choice & { needs?: Feature; strict?: boolean };

// A run is refused where a harness cannot keep a strict one. The others run, with a notice.
export const permissions: Promised[] = [
  {
    value: "ask",
    label: "Ask first",
    icon: Hand,
    detail: "You approve edits, commands and fetches.",
    needs: "permission_ask",
  },
  {
    value: "auto",
    label: "Auto",
    icon: Zap,
    detail: "All goes ahead, but for your deny rules.",
    needs: "permission_auto",
  },
  {
    value: "no-shell",
    label: "No shell",
    icon: ShieldBan,
    detail: "No command runs. Edits ask.",
    needs: "permission_no_shell",
    strict: true,
  },
  {
    value: "readonly",
    label: "Read-only",
    icon: Eye,
    detail: "None of your files changes.",
    needs: "permission_readonly",
    strict: true,
  },
];

const modes: Promised[] = [
  { value: "agent", label: "Agent", icon: Bot, detail: "Does the work." },
  {
    value: "plan",
    label: "Plan",
    icon: ListChecks,
    detail: "Only reads, until you accept its plan.",
    needs: "permission_readonly",
    strict: true,
  },
  {
    value: "answer",
    label: "Answer",
    icon: MessageCircle,
    detail: "Only reads, and answers.",
    needs: "permission_readonly",
    strict: true,
  },
];

const capital = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);

export function useSettings({ settings, change }: Target) {
  const { defaults } = useServer();
  const { harness = "", model = "", effort = "" } = settings;
  const titleOf = useHarnessTitle();
  const harnesses = useHarnesses();
  const feature = useFeatures(harness);
  const [wantedOf, setWantedOf] = useState<string>();
  const noList = lack(feature("model_list"));
  const models = useModels(harness, wantedOf === harness && !noList);
  const current = models.data?.find((m) => (model ? m.id === model : m.default));

  const fromModels = {
    note:
      noList ??
      (models.isFetching && !models.data
        ? `Asking ${titleOf(harness)}…`
        : models.error
          ? sentence(models.error)
          : undefined),
    open: true,
    load() {
      setWantedOf(harness);
      if (models.isError) void models.refetch({ cancelRefetch: false });
    },
  };
  /** Keeps the chosen value on offer, whatever the harness lists. */
  const including = (value: string, choices: Choice[]) =>
    choices.some((choice) => choice.value === value) ? choices : [...choices, { value, label: value }];

  function promised(label: string, key: "permission" | "mode", value: string, all: Promised[]): Setting {
    const choices = all.map(({ needs, strict, ...choice }) => {
      const entry = needs && feature(needs);
      const limit = entry?.status === "degraded" && limitOf(entry);
      if (limit) return { ...choice, detail: `${choice.detail} One limit: ${limit}.` };
      const reason = lack(entry);
      if (!reason) return choice;
      const disabled = strict && !settings.best_effort;
      return { ...choice, disabled, detail: `${disabled ? "Only with best effort." : "May not hold."} ${reason}` };
    });
    const shown = all.find((choice) => choice.value === value)?.label ?? value;
    return { label, value, shown, choices, choose: (next) => change({ [key]: next } as Settings) };
  }

  return {
    harness: {
      label: "Harness",
      value: harness,
      shown: harness ? titleOf(harness) : "Harness",
      note: harnesses.error
        ? sentence(harnesses.error)
        : harnesses.isPending
          ? "Checking what is installed…"
          : undefined,
      choices: (harnesses.data ?? [])
        .filter(({ name, state }) => state !== "not_installed" || name === harness)
        .map(({ name, title, state }) => ({
          value: name,
          label: title,
          disabled: state !== "ready",
          detail: state === "ready" ? undefined : states[state].label,
        })),
      choose: (next) => change({ harness: next }),
    },
    model: {
      ...fromModels,
      label: "Model",
      value: model,
      shown: model ? (current?.name ?? model) : "Default model",
      refusal: lack(feature("model_select")),
      choices: including(model, [
        { value: "", label: "Default model" },
        ...(models.data ?? [])
          .filter(({ id }) => id !== "default")
          .map(({ id, name = id }) => ({ value: id, label: name, detail: name.toLowerCase() === id ? undefined : id })),
      ]),
      choose(next) {
        const known = models.data?.find(({ id }) => id === next);
        change({ model: next, ...(effort && known && !known.efforts?.includes(effort) && { effort: "" }) });
      },
    },
    effort: {
      ...fromModels,
      label: "Effort",
      value: effort,
      shown: effort ? capital(effort) : "Effort",
      refusal: lack(feature("reasoning_effort")),
      note:
        current && !current.efforts?.length
          ? `${current.name ?? current.id} has no levels of effort.`
          : fromModels.note,
      choices: including(effort, [
        { value: "", label: "Default effort" },
        ...[...new Set((current ? [current] : (models.data ?? [])).flatMap((m) => m.efforts ?? []))].map((value) => ({
          value,
          label: capital(value),
        })),
      ]),
      choose: (next) => change({ effort: next }),
    },
    permission: promised("Permission", "permission", settings.permission ?? defaults.permission ?? "ask", permissions),
    mode: promised("Mode", "mode", settings.mode ?? defaults.mode ?? "agent", modes),
  } satisfies Record<string, Setting>;
}

export type AllSettings = Record<keyof ReturnType<typeof useSettings>, Setting>;
