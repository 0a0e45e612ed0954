import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { reins } from "../app/api.ts";
import { RequestView } from "../transcript/Request.tsx";
import { ScopeContext } from "../transcript/scope.ts";
import type { Waiting } from "./queries.ts";
import { SignOff } from "./SignOff.tsx";

/** The card of an open request, away from its transcript. */
export function WaitingCard({ waiting: { session, request } }: { waiting: Waiting }) {
  const { id, dir } = session;
  const flow = session.group === "flow";
  const [memory] = useState(() => new Map<string, unknown>());
  const scope = useMemo(() => ({ session: id, dir, memory, flow }), [id, dir, memory, flow]);
  // Only the flow knows an approval step's request from an agent's plan.
  const signOff = useQuery({
    queryKey: ["sign-off", id, request.id],
    async queryFn({ signal }) {
      const { steps } = await reins.get("/v1/flow-runs/{id}", { path: { id }, signal });
      return steps.some(({ kind, path }) => kind === "approval" && path === request.agent);
    },
    enabled: flow && request.kind === "plan",
    staleTime: Infinity,
  });
  if (signOff.isLoading) return null;
  return (
    <ScopeContext value={scope}>
      {signOff.data ? (
        <SignOff request={request} />
      ) : (
        <RequestView item={{ kind: "request", key: request.id, request, cut: undefined }} />
      )}
    </ScopeContext>
  );
}
