import { LoaderCircle } from "lucide-react";
import "./controls.css";

/** Without a label it is decoration, for use beside text that says what is going on. */
export function Spinner({ label }: { label?: string }) {
  return <LoaderCircle className="spinner" {...(label && { role: "img", "aria-label": label })} />;
}
