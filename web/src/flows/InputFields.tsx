import { useId } from "react";
import { asText, choicesOf, type Input, isLines, type Typed, typedOf } from "./inputs.ts";
import "./inputs.css";

/** The fields for a flow's inputs. They belong in a form, whose submission reads them with `valuesOf`. */
export function InputFields({
  inputs,
  typed,
  onChange,
}: {
  inputs: Input[];
  typed: Typed;
  onChange(typed: Typed): void;
}) {
  return inputs.map((input) => (
    <Field
      key={input.name}
      input={input}
      text={typedOf(typed, input)}
      onChange={(text) => onChange({ ...typed, [input.name]: text })}
    />
  ));
}

function Field({ input, text, onChange }: { input: Input; text: string; onChange(text: string): void }) {
  const id = useId();
  const { name, type, description } = input;
  const required = input.default === undefined;
  const usual = asText(input.default);
  const choices = choicesOf(input);
  const numeric = type === "integer" || type === "number";
  const form = isLines(input) ? "An item a line, or JSON." : (type === "array" || type === "object") && "As JSON.";
  const common = {
    id,
    className: "field",
    required,
    value: text,
    "aria-describedby": `${id}-about`,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  return (
    <div className="labelled flow-input">
      <label htmlFor={id}>
        {name} {!required && <span className="muted">optional</span>}
      </label>
      {choices ? (
        <select {...common}>
          <option value="">{required ? "Choose one" : `Default: ${usual}`}</option>
          {choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      ) : numeric ? (
        <input {...common} type="number" step={type === "integer" ? 1 : "any"} placeholder={usual} />
      ) : (
        <textarea {...common} rows={required ? 2 : 1} placeholder={usual} spellCheck={type === "string"} />
      )}
      <small id={`${id}-about`} className="muted">
        {description} {form}
      </small>
    </div>
  );
}
