import { useNodes } from "./queries.ts";
import "./picker.css";

interface Props {
  value?: string[];
  /** Those that the work asks for in any case. */
  required?: string[];
  onChange: (labels: string[]) => void;
}

/** Chooses the labels that a node must have for some work. It is not there if no node has any. */
export function LabelsField({ value = [], required = [], onChange }: Props) {
  const nodes = useNodes().data;
  const known = [...new Set([...required, ...value, ...(nodes ?? []).flatMap(({ labels }) => labels)])].sort();
  if (!nodes || known.length === 0) return null;
  return (
    <fieldset className="node-labels">
      <legend>Only on a node that has</legend>
      {known.map((label) => (
        <label key={label} className="tick">
          <input
            type="checkbox"
            checked={value.includes(label) || required.includes(label)}
            disabled={required.includes(label)}
            onChange={({ target }) =>
              onChange(target.checked ? [...value, label] : value.filter((other) => other !== label))
            }
          />
          {label}
        </label>
      ))}
    </fieldset>
  );
}
