import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import type { Schemas } from "#client";
import { chosenNode, queries, reins, useNode } from "../app/api.ts";

export type Node = Schemas["Node"];

export const states = {
  up: { label: "Up", tone: "success" },
  draining: { label: "Draining", tone: "warning" },
  drained: { label: "Drained", tone: "warning" },
  stopped: { label: "Stopped", tone: "neutral" },
  down: { label: "Down", tone: "danger" },
} as const;

export const isAlive = ({ state }: Node) => state !== "stopped" && state !== "down";
export const isUp = ({ state }: Node) => state === "up";

const queryKey = ["nodes"];

/** Lists the nodes of the cluster. With no cluster it asks nothing. */
export function useNodes(refetchInterval = 10_000) {
  return useQuery({
    queryKey,
    queryFn: async ({ signal }) => (await reins.get("/v1/nodes", { signal })).items,
    enabled: useNode() !== undefined,
    refetchInterval,
  });
}

export const refreshNodes = () => queries.invalidateQueries({ queryKey });

/** Turns to the least loaded node that is up, whenever the chosen one will not do. */
export function useNodeThat(willDo: (node: Node) => boolean) {
  const name = useNode();
  const { data: nodes } = useNodes();
  useEffect(() => {
    if (!nodes || nodes.some((node) => node.name === name && willDo(node))) return;
    const [next] = nodes.filter(isUp).sort((a, b) => a.load - b.load);
    if (next) chosenNode.set(next.name);
  }, [nodes, name, willDo]);
}

/** Turns to a session's node, which has its harnesses and its files. */
export function useNodeOf({ node: name }: { node?: string }) {
  const alive = useNodes().data?.some((node) => node.name === name && isAlive(node));
  useEffect(() => {
    if (alive) chosenNode.set(name);
  }, [alive, name]);
}
