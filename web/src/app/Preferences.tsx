import { Bell, Keyboard, LogOut, Monitor, Moon, Settings, Sun } from "lucide-react";
import { Button } from "../ui/Button.tsx";
import { storedCell, useCell } from "../ui/cell.ts";
import { FormDialog, openDialog } from "../ui/dialogs.tsx";
import { Menu, MenuChoices, MenuItem, MenuNote, MenuSeparator, MenuSwitch } from "../ui/Menu.tsx";
import { logOut, useServer } from "./api.ts";
import { useNotifications } from "./attention.ts";
import { ShortcutsDialog } from "./shortcuts.tsx";

// public/theme.js applies it first.
const theme = storedCell("theme", "system");
theme.subscribe(() => {
  document.documentElement.dataset.theme = theme.get();
});

const themes = [
  { value: "system", label: "System", icon: Monitor },
  { value: "light", label: "Light", icon: Sun },
  { value: "dark", label: "Dark", icon: Moon },
];

export function Preferences() {
  const { version } = useServer();
  const notifications = useNotifications();
  const trigger = (
    <Button variant="ghost" data-icon aria-label="Preferences">
      <Settings />
    </Button>
  );
  const confirmLogout = (
    <FormDialog
      title="Log out?"
      description="Runs go on. To come back, you need a new link."
      action="Log out"
      submit={logOut}
    />
  );
  return (
    <Menu trigger={trigger} side="top" align="end">
      <MenuChoices label="Theme" value={useCell(theme)} choices={themes} onChange={theme.set} />
      <MenuSeparator />
      <MenuSwitch
        icon={Bell}
        label="Notifications"
        detail={notifications.blocked ? "Blocked by the browser" : "When a request waits"}
        disabled={notifications.blocked}
        checked={notifications.on}
        onChange={notifications.set}
      />
      <MenuItem icon={Keyboard} label="Keyboard shortcuts" onClick={() => openDialog(<ShortcutsDialog />)} />
      <MenuItem icon={LogOut} label="Log out" onClick={() => openDialog(confirmLogout)} />
      <MenuSeparator />
      <MenuNote>Reins {version}</MenuNote>
    </Menu>
  );
}
