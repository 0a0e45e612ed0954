import { amount, type Measure, marked, type Spending } from "./figures.ts";

interface Props {
  of: Spending;
  measure: Measure;
  /** One kind of tokens, in place of all. */
  only?: keyof Spending & `${string}_tokens`;
}

/** One figure of a sum, or a dash if it is unknown. */
export function Figure({ of, measure, only }: Props) {
  const n = only ? of[only] : amount(of, measure);
  if (n !== undefined) return marked(n, measure, of);
  return (
    <span className="muted" role="img" aria-label="unknown">
      –
    </span>
  );
}
