import { ChevronDown, Clock, Gauge, LifeBuoy } from "lucide-react";
import { useState } from "react";
import { useServer } from "../app/api.ts";
import { useHarnesses, useHarnessTitle } from "../harnesses/queries.ts";
import { facts, tokens } from "../transcript/format.ts";
import { Button } from "../ui/Button.tsx";
import { FormDialog, openDialog } from "../ui/dialogs.tsx";
import { Menu, MenuItem, MenuNote, MenuSeparator, MenuSwitch } from "../ui/Menu.tsx";
import { messageBox } from "./focus.ts";
import type { Target } from "./target.ts";

/** Who carries a run on when its harness meets a limit, and what limits the person sets. */
export function LimitsPicker({ target }: { target: Target }) {
  const { defaults } = useServer();
  const titleOf = useHarnessTitle();
  const { settings, change } = target;
  const chosen = settings.fallback ?? defaults.fallback ?? [];
  const fallback = chosen.filter((name) => name !== settings.harness);
  const others = (useHarnesses().data ?? []).filter(
    ({ name, state }) => name !== settings.harness && (state === "ready" || chosen.includes(name)),
  );
  const { max_cost_usd: dollars, max_tokens: most } = settings;
  const budget = facts(!!dollars && `$${dollars}`, !!most && `${tokens(most)} tokens`);
  const shown = facts(fallback.length > 0 && `Then ${fallback.map(titleOf).join(", ")}`, budget);

  const trigger = (
    <Button variant="ghost" size="small" className="picker" aria-label={`Limits: ${shown || "none"}`}>
      <LifeBuoy />
      <span className="truncate wide-only">{shown || "Limits"}</span>
      <ChevronDown className="picker-arrow" />
    </Button>
  );
  return (
    <Menu trigger={trigger} afterClick={messageBox} side="top">
      <MenuNote>
        {others.length > 0
          ? "When the harness cannot go on, switch to:"
          : "With a second harness ready, a run can carry on after a rate limit."}
      </MenuNote>
      {others.map(({ name, title }) => (
        <MenuSwitch
          key={name}
          label={fallback.length > 1 && fallback.includes(name) ? `${title} (${fallback.indexOf(name) + 1})` : title}
          checked={chosen.includes(name)}
          onChange={(on) => change({ fallback: on ? [...chosen, name] : chosen.filter((other) => other !== name) })}
        />
      ))}
      <MenuSeparator />
      <MenuSwitch
        icon={Clock}
        label="Wait for a reset"
        detail={defaults.wait_for_reset ? "Config has this on." : "When no harness is left."}
        disabled={defaults.wait_for_reset}
        checked={!!(settings.wait_for_reset || defaults.wait_for_reset)}
        onChange={(on) => change({ wait_for_reset: on })}
      />
      <MenuItem
        icon={Gauge}
        label="Budget"
        detail={budget ? `${budget} a run` : "Stop a run at a cost, or a number of tokens."}
        onClick={() => openDialog(<BudgetDialog target={target} />)}
      />
    </Menu>
  );
}

function BudgetDialog({ target: { settings, change } }: { target: Target }) {
  const [dollars, setDollars] = useState(String(settings.max_cost_usd || ""));
  const [most, setMost] = useState(String(settings.max_tokens || ""));
  const field = (label: string, step: string, value: string, set: (value: string) => void) => (
    <label className="labelled">
      {label}
      <input
        className="field"
        type="number"
        min={0}
        step={step}
        placeholder="No limit"
        value={value}
        onChange={(event) => set(event.target.value)}
      />
    </label>
  );
  return (
    <FormDialog
      title="Budget for each run"
      description="A run that reaches either limit is stopped, with its subagents."
      action="Save"
      submit={() => change({ max_cost_usd: Number(dollars), max_tokens: Number(most) })}
    >
      {field("US dollars", "any", dollars, setDollars)}
      {field("Tokens", "1", most, setMost)}
    </FormDialog>
  );
}
