import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { Tooltip } from "./Tooltip.tsx";
import "./controls.css";

type Props = ComponentProps<"button"> & {
  variant?: "primary" | "secondary" | "ghost" | "danger";
  size?: "small";
};

export function Button({ variant = "secondary", size, className = "", ...rest }: Props) {
  return <button type="button" className={`button ${className}`} data-variant={variant} data-size={size} {...rest} />;
}

/** A button with no text: its label is its accessible name and its tooltip. */
export function IconButton({ icon: Icon, label, ...rest }: Props & { icon: LucideIcon; label: string }) {
  return (
    <Tooltip text={label}>
      <Button variant="ghost" data-icon aria-label={label} {...rest}>
        <Icon />
      </Button>
    </Tooltip>
  );
}
