import { navigate } from "../app/router.tsx";
import { ShortcutsDialog } from "../app/shortcuts.tsx";
import { openDialog } from "../ui/dialogs.tsx";
import type { AllSettings, Setting } from "./settings.ts";
import type { Command, Target } from "./target.ts";

const descriptions: Record<keyof AllSettings, string> = {
  harness: "Switch to another harness",
  model: "Choose the model",
  effort: "Choose how hard it reasons",
  permission: "Choose what it may do unasked",
  mode: "Act, plan or only answer",
};

export function ownCommands(target: Target, settings: AllSettings): Command[] {
  return [
    ...Object.entries(descriptions).map(([name, description]) =>
      settingCommand(name, description, settings[name as keyof AllSettings]),
    ),
    ...(target.commands ?? []),
    { name: "new", description: "Start a new chat", run: () => navigate("/") },
    { name: "help", description: "Show the keyboard shortcuts", run: () => openDialog(<ShortcutsDialog />) },
  ];
}

function settingCommand(name: string, description: string, { refusal, open, choose, ...setting }: Setting): Command {
  // The default is the empty value, which cannot be typed.
  const choices = setting.choices.flatMap((choice) =>
    choice.value === "default" ? [] : { ...choice, value: choice.value || "default" },
  );
  return {
    name,
    hint: "name",
    description: refusal ?? description,
    choices: refusal ? [] : choices,
    run(value) {
      if (refusal) throw new Error(refusal);
      const choice = choices.find((other) => other.value === value);
      if (choice?.disabled) throw new Error(`${choice.label} cannot be chosen. ${choice.detail}`);
      if (!choice && !(open && value)) {
        const values = choices.flatMap((other) => (other.disabled ? [] : `\`${other.value}\``));
        throw new Error(`\`/${name}\` takes one of ${values.join(", ")}`);
      }
      choose(value === "default" ? "" : value);
    },
  };
}

export async function runCommand(command: Command, argument = "") {
  if (argument && !command.hint) {
    throw new Error(`\`/${command.name}\` takes nothing after it. To send this as a prompt, begin with a space.`);
  }
  await command.run(argument);
}
