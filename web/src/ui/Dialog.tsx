import { Dialog as Base } from "@base-ui/react/dialog";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button.tsx";
import "./popups.css";

type Props = { title: string; description?: ReactNode; wide?: boolean; onClose: () => void; children: ReactNode };

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, description, wide, onClose, children }: Props) {
  return (
    <Base.Root open onOpenChange={onClose}>
      <Base.Portal>
        <Base.Backdrop className="backdrop" />
        <Base.Popup className="dialog" data-wide={wide}>
          <Base.Title className="dialog-title">{title}</Base.Title>
          {description && <Base.Description className="dialog-description">{description}</Base.Description>}
          {children}
          <Base.Close render={<Button variant="ghost" data-icon className="dialog-close" aria-label="Close" />}>
            <X />
          </Base.Close>
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}
