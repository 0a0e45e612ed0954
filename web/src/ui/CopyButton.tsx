import { Check, Copy, X } from "lucide-react";
import { useEffect, useState } from "react";
import { IconButton } from "./Button.tsx";

const outcomes = {
  copied: { icon: Check, label: "Copied" },
  refused: { icon: X, label: "The browser refused to copy" },
};

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  const [outcome, setOutcome] = useState<keyof typeof outcomes>();
  useEffect(() => {
    if (!outcome) return;
    const timer = setTimeout(setOutcome, 1500, undefined);
    return () => clearTimeout(timer);
  }, [outcome]);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("copied");
    } catch {
      setOutcome("refused");
    }
  }
  return <IconButton size="small" onClick={copy} {...(outcome ? outcomes[outcome] : { icon: Copy, label })} />;
}
