import { Dialog } from "@base-ui/react/dialog";
import { BellRing, PanelLeft } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { flushSync } from "react-dom";
import { isAlive, useNodeThat } from "../nodes/queries.ts";
import { Sidebar } from "../sessions/Sidebar.tsx";
import { Button, IconButton } from "../ui/Button.tsx";
import { cell, storedCell, useCell } from "../ui/cell.ts";
import { openDialog } from "../ui/dialogs.tsx";
import { usePhone } from "../ui/hooks.ts";
import { usePageTitle, useWaiting } from "./attention.ts";
import { Banners } from "./Banners.tsx";
import { navigate, path, pathOf, sessionOf, usePath } from "./router.tsx";
import { ShortcutsDialog, useShortcut } from "./shortcuts.tsx";
import "./app.css";

const docked = storedCell("sidebar", true);
const drawer = cell(false);

function useSidebar() {
  const phone = usePhone();
  const state = phone ? drawer : docked;
  return { phone, open: useCell(state), setOpen: state.set };
}

/** The sidebar, around a page. */
export function Frame({ children }: { children: ReactNode }) {
  const { phone, open, setOpen } = useSidebar();
  useEffect(() => path.subscribe(() => drawer.set(false)), []);
  useNodeThat(isAlive);
  useShortcut("sidebar", () => setOpen(!open));
  useShortcut("newChat", () => navigate("/"));
  useShortcut("help", () => openDialog(<ShortcutsDialog />));
  useShortcut("search", () => {
    flushSync(() => setOpen(true));
    document.getElementById("session-search")?.focus();
  });
  const sidebar = <Sidebar onHide={() => setOpen(false)} />;
  return (
    <div className="frame">
      <button type="button" className="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip the sidebar
      </button>
      {phone ? (
        <Dialog.Root open={open} onOpenChange={(next) => setOpen(next)}>
          <Dialog.Portal>
            <Dialog.Backdrop className="backdrop" />
            <Dialog.Popup className="drawer" aria-label="Sidebar">
              {sidebar}
            </Dialog.Popup>
          </Dialog.Portal>
        </Dialog.Root>
      ) : (
        <div className="dock" hidden={!open}>
          {sidebar}
        </div>
      )}
      <main tabIndex={-1}>
        <Banners />
        {children}
      </main>
    </div>
  );
}

/** The top of every page. Its children follow the title, and its actions end the line. */
export function Header({ title, children, actions }: { title: string; children?: ReactNode; actions?: ReactNode }) {
  const { phone, open, setOpen } = useSidebar();
  usePageTitle(title);
  return (
    <header className="header">
      {(phone || !open) && <IconButton icon={PanelLeft} label="Show the sidebar" onClick={() => setOpen(true)} />}
      <h1 className="truncate">{title}</h1>
      {children}
      <div className="header-actions">
        <WaitingElsewhere />
        {actions}
      </div>
    </header>
  );
}

function WaitingElsewhere() {
  const place = usePath();
  const here = sessionOf(place);
  const waiting = useWaiting();
  const others = waiting.filter(({ id }) => id !== here);
  const next = waiting[(waiting.findIndex(({ id }) => id === here) + 1) % waiting.length];
  const go = () => next && navigate(pathOf(next));
  useShortcut("waiting", go);
  return (
    <span role="status">
      {others.length > 0 && place !== "/inbox" && (
        <Button variant="ghost" size="small" className="waiting-elsewhere" onClick={go}>
          <BellRing />
          <span>
            {others.length} <span className="phone-quiet">waiting</span>
          </span>
        </Button>
      )}
    </span>
  );
}
