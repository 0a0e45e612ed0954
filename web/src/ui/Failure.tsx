import { ReinsError } from "#client";
import { Button } from "./Button.tsx";
import { Callout } from "./Callout.tsx";
import { Prose, sentence } from "./Prose.tsx";

/** Shows an error, if there is one. */
export function Failure({ error, retry }: { error: unknown; retry?: () => void }) {
  if (!error) return null;
  const expected = error instanceof ReinsError && error.code === "read_only";
  const actions = retry && !expected && (
    <Button size="small" onClick={() => retry()}>
      Try again
    </Button>
  );
  return (
    <Callout tone={expected ? "info" : "danger"} actions={actions}>
      <Prose text={sentence(error)} />
    </Callout>
  );
}
