import { Blocks, ChevronDown, Pencil, ShieldAlert, ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { navigate } from "../app/router.tsx";
import { Button } from "../ui/Button.tsx";
import { openDialog, TextDialog } from "../ui/dialogs.tsx";
import { Menu, MenuChoices, MenuItem, MenuNote, MenuSeparator, MenuSwitch } from "../ui/Menu.tsx";
import { Unavailable } from "../ui/Popover.tsx";
import { messageBox } from "./focus.ts";
import type { AllSettings, Setting } from "./settings.ts";
import type { Target } from "./target.ts";
import { askTrust, useTrust } from "./trust.tsx";

type Props = { settings: AllSettings; target: Target };

/** Who answers. */
export function ModelPickers({ settings: { harness, model, effort }, target }: Props) {
  const askModel = () =>
    openDialog(
      <TextDialog
        title="Use another model"
        description={`Give its name as ${harness.shown} knows it.`}
        label="Model"
        action="Use model"
        initial={model.value}
        submit={model.choose}
      />,
    );
  return (
    <>
      <Picker setting={harness} target={target} className="picker-lead">
        <MenuItem icon={Blocks} label="Manage harnesses" onClick={() => navigate("/harnesses")} />
      </Picker>
      <Picker setting={model} target={target}>
        <MenuItem icon={Pencil} label="Another model" onClick={askModel} />
      </Picker>
      <Picker setting={effort} target={target} className="picker-short" />
    </>
  );
}

/** What they may do. */
export function RightsPickers({ settings: { permission, mode }, target }: Props) {
  const bestEffort = target.settings.best_effort ?? false;
  const loose = permission.value === "auto" || bestEffort;
  return (
    <>
      <Picker
        setting={bestEffort ? { ...permission, shown: `${permission.shown}, best effort` } : permission}
        target={target}
        className={loose ? "picker-loose" : ""}
      >
        <MenuSwitch
          icon={ShieldAlert}
          label="Best effort"
          detail="Run even if the harness cannot keep it."
          checked={bestEffort}
          onChange={(on) => target.change({ best_effort: on })}
        />
        <TrustItem dir={target.dir} />
      </Picker>
      <Picker setting={mode} target={target} />
    </>
  );
}

function TrustItem({ dir }: { dir: string }) {
  const trust = useTrust(dir);
  return (
    <MenuItem
      icon={ShieldCheck}
      label={trust?.trusted ? "Stop trusting this project" : "Trust this project"}
      detail={`Its hooks, plugins and MCP commands ${trust?.trusted ? "may run" : "are off"}.`}
      disabled={!trust}
      onClick={() => trust && askTrust(trust)}
    />
  );
}

/** A list longer than this gets a field to narrow it. */
const longList = 12;

export function Picker(props: { setting: Setting; target: Target; className?: string; children?: ReactNode }) {
  const { label, value, shown, choices, refusal, note, load, choose } = props.setting;
  const Icon = choices.find((choice) => choice.value === value)?.icon;
  const trigger = (
    <Button
      variant="ghost"
      size="small"
      className={`picker ${props.className ?? ""}`}
      aria-label={`${label}: ${shown === label ? "default" : shown}`}
      onPointerEnter={refusal ? undefined : load}
    >
      {Icon && <Icon />}
      <span className="truncate">{shown}</span>
      <ChevronDown className="picker-arrow" />
    </Button>
  );
  if (refusal) return <Unavailable reason={refusal}>{trigger}</Unavailable>;
  return (
    <Menu
      trigger={trigger}
      afterClick={messageBox}
      side="top"
      onOpen={load}
      filter={choices.length > longList ? "Filter" : undefined}
    >
      <MenuChoices
        label={props.target.run ? `${label}, from the next prompt on` : label}
        value={value}
        choices={choices}
        onChange={choose}
      />
      {note && <MenuNote>{note}</MenuNote>}
      {props.children && <MenuSeparator />}
      {props.children}
    </Menu>
  );
}
