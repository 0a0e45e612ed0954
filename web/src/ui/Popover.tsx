import { Popover as Base } from "@base-ui/react/popover";
import type { ReactElement, ReactNode } from "react";
import "./popups.css";

interface Props {
  trigger: ReactElement;
  label: string;
  side?: "top" | "bottom";
  align?: "start" | "center" | "end";
  openOnHover?: boolean;
  children: ReactNode;
}

export function Popover({ trigger, label, side = "top", align, openOnHover, children }: Props) {
  return (
    <Base.Root>
      <Base.Trigger render={trigger} openOnHover={openOnHover} />
      <Base.Portal>
        <Base.Positioner side={side} align={align} sideOffset={6} collisionPadding={8} className="positioner">
          <Base.Popup className="popup popover" aria-label={label}>
            {children}
          </Base.Popup>
        </Base.Positioner>
      </Base.Portal>
    </Base.Root>
  );
}

export const PopoverClose = Base.Close;

/** Makes a button unavailable. It stays in reach, and tells the reason to a pointer, a key and a finger alike. */
export function Unavailable({ reason, children }: { reason: string; children: ReactElement }) {
  return (
    <Base.Root>
      <Base.Trigger render={children} openOnHover aria-disabled aria-description={reason} />
      <Base.Portal>
        <Base.Positioner side="top" sideOffset={6} collisionPadding={8} className="positioner">
          <Base.Popup className="tooltip" aria-label="Why this is unavailable" initialFocus={false}>
            {reason}
          </Base.Popup>
        </Base.Positioner>
      </Base.Portal>
    </Base.Root>
  );
}
