import { ChevronDown, Server } from "lucide-react";
import { chosenNode, useNode } from "../app/api.ts";
import { facts } from "../transcript/format.ts";
import { Button } from "../ui/Button.tsx";
import { Menu, MenuChoices } from "../ui/Menu.tsx";
import { isAlive, isUp, type Node, refreshNodes, states, useNodes } from "./queries.ts";
import "./picker.css";

/** Chooses the node whose harnesses and folders are shown. It is not there without a cluster. */
export function NodePicker({ offers = isAlive }: { offers?: (node: Node) => boolean }) {
  const name = useNode();
  const nodes = useNodes().data ?? [];
  if (!name) return null;
  const trigger = (
    <Button variant="ghost" size="small" className="node-picker" aria-label={`Node: ${name}`}>
      <Server />
      <span className="truncate">{name}</span>
      <ChevronDown />
    </Button>
  );
  return (
    <Menu trigger={trigger} onOpen={refreshNodes} filter={nodes.length > 8 ? "Find a node" : undefined}>
      <MenuChoices
        label="Node"
        value={name}
        choices={nodes.map((node) => ({
          value: node.name,
          icon: Server,
          label: node.name,
          detail: facts(isUp(node) ? `${node.load} at work` : states[node.state].label, ...node.labels),
          disabled: !offers(node),
        }))}
        onChange={chosenNode.set}
      />
    </Menu>
  );
}

/** Names the node of a session or a flow, in a page's header. */
export function NodeFact({ name }: { name?: string }) {
  if (!name) return null;
  return (
    <span className="header-fact wide-only">
      <Server role="img" aria-label="On the node" />
      <span className="truncate">{name}</span>
    </span>
  );
}
