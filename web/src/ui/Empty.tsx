import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import "./controls.css";

/** Fills a page that has nothing else to show. */
export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children: ReactNode }) {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}
