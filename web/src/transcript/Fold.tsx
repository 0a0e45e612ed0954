import { ChevronRight } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { Button } from "../ui/Button.tsx";
import { Spinner } from "../ui/Spinner.tsx";
import { useKept, type Whole } from "./scope.ts";

interface Props {
  id: string;
  icon: ReactNode;
  label: ReactNode;
  detail?: ReactNode;
  /** What stands at the end of the line, such as an outcome. */
  aside?: ReactNode;
  /** Whether it is open until the reader says otherwise. */
  open?: boolean;
  children: ReactNode;
}

/** One line that opens. */
export function Fold({ id, icon, label, detail, aside, open: byDefault = false, children }: Props) {
  const [open = byDefault, setOpen] = useKept<boolean>(`${id}/open`);
  const fold = useRef<HTMLDivElement>(null);
  function toggle() {
    setOpen(!open);
    if (open) return;
    const behavior = matchMedia("(prefers-reduced-motion)").matches ? "instant" : "smooth";
    // The list takes a frame to make room.
    requestAnimationFrame(() =>
      requestAnimationFrame(() => fold.current?.scrollIntoView({ block: "nearest", behavior })),
    );
  }
  return (
    <div ref={fold} className="fold">
      <button type="button" className="fold-head" aria-expanded={open} onClick={toggle}>
        {icon}
        <span className="fold-label truncate">{label}</span> {detail}
        <ChevronRight className="fold-chevron" /> <span className="fold-aside">{aside}</span>
      </button>
      {open && <div className="fold-body">{children}</div>}
    </div>
  );
}

/** Offers the rest of payloads that are shown only in part. */
export function LoadWhole({ of }: { of: Whole<unknown>[] }) {
  const partial = of.filter((whole) => whole.partial);
  if (partial.length === 0) return null;
  const load = () => {
    for (const whole of partial) whole.load();
  };
  return (
    <p className="load-whole">
      {partial.find((whole) => whole.error)?.error?.message ?? "This is very long, so only its start is shown."}
      <Button size="small" aria-expanded={false} onClick={load}>
        {partial.some((whole) => whole.loading) && <Spinner />}
        Load all
      </Button>
    </p>
  );
}
