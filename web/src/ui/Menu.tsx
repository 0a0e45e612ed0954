import { Menu as Base } from "@base-ui/react/menu";
import { Check, type LucideIcon } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import "./popups.css";

interface Props {
  trigger: ReactElement;
  side?: "top" | "bottom";
  align?: "start" | "center" | "end";
  onOpen?: () => void;
  /** Finds what takes the focus when a mouse closes the menu, in place of the trigger. */
  afterClick?: () => HTMLElement | null;
  /** Names a field that narrows the items. */
  filter?: string;
  children: ReactNode;
}

export function Menu({ trigger, side, align = "start", onOpen, afterClick, filter, children }: Props) {
  // Held here, so that the menu stays open when its items arrive and bring a filter with them.
  const [open, setOpen] = useState(false);
  function toggle(next: boolean) {
    setOpen(next);
    if (next) onOpen?.();
  }
  const menu = (
    <Base.Root open={open} onOpenChange={toggle}>
      <Base.Trigger render={trigger} />
      <Base.Portal>
        <Base.Positioner side={side} align={align} sideOffset={6} collisionPadding={8} className="positioner">
          <Base.Popup className="popup menu" finalFocus={afterClick && ((by) => by !== "mouse" || afterClick())}>
            {filter ? <Filtered label={filter}>{children}</Filtered> : children}
          </Base.Popup>
        </Base.Positioner>
      </Base.Portal>
    </Base.Root>
  );
  return filter ? <Base.FilterProvider autoHighlight>{menu}</Base.FilterProvider> : menu;
}

function Filtered({ label, children }: { label: string; children: ReactNode }) {
  return (
    <>
      <Base.Input className="field menu-filter" aria-label={label} placeholder={label} />
      <Base.List className="menu-list">{children}</Base.List>
      <Base.Empty className="menu-note">Nothing matches.</Base.Empty>
    </>
  );
}

interface Face {
  icon?: LucideIcon;
  label: string;
  /** A second line. It is where a disabled item gives its reason. */
  detail?: string;
  disabled?: boolean;
}

export function MenuItem(props: Face & { danger?: boolean; onClick: () => void }) {
  return (
    <Base.Item {...common(props)} data-danger={props.danger} onClick={props.onClick}>
      <Contents {...props} />
    </Base.Item>
  );
}

export function MenuSwitch(props: Face & { checked: boolean; onChange: (checked: boolean) => void }) {
  return (
    <Base.CheckboxItem {...common(props)} checked={props.checked} onCheckedChange={(on) => props.onChange(on)}>
      <Contents {...props} />
      <span className="switch" />
    </Base.CheckboxItem>
  );
}

export function MenuChoices<T extends string>(props: {
  label: string;
  value: T;
  choices: (Face & { value: T })[];
  onChange: (value: T) => void;
}) {
  return (
    <Base.RadioGroup value={props.value} onValueChange={(value) => props.onChange(value)}>
      <Base.GroupLabel className="menu-label">{props.label}</Base.GroupLabel>
      {props.choices.map((choice) => (
        <Base.RadioItem key={choice.value} {...common(choice)} value={choice.value} closeOnClick>
          <Contents {...choice} />
          <Check className="menu-check" />
        </Base.RadioItem>
      ))}
    </Base.RadioGroup>
  );
}

export const MenuSeparator = () => <Base.Separator className="menu-separator" />;

/** A remark, which the keyboard reaches like an item. */
export function MenuNote({ children }: { children: ReactNode }) {
  return (
    <Base.Item className="menu-note" disabled>
      {children}
    </Base.Item>
  );
}

const common = ({ label, disabled }: Face) => ({ className: "menu-item", label, disabled });

function Contents({ icon: Icon, label, detail }: Face) {
  return (
    <>
      {Icon && <Icon />}
      <span className="menu-text">
        <span className="truncate">{label}</span>
        {detail && <small>{detail}</small>}
      </span>
    </>
  );
}
