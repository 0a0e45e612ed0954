import { Link, sessionPath } from "../app/router.tsx";
import { useHarnessTitle } from "../harnesses/queries.ts";
import { Figure } from "./Figure.tsx";
import { dayName, type Row, type Spending, tokenKinds } from "./figures.ts";

export const keys = { harness: "Harness", model: "Model", session: "Session", day: "Day" };
export type Key = keyof typeof keys;

export function Breakdown({ by, rows, total }: { by: Key; rows: Row[]; total: Spending }) {
  const hidden = total.turns - rows.reduce((turns, row) => turns + row.turns, 0);
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it. */}
      <section className="usage-card breakdown" aria-label={`Usage by ${by}`} tabIndex={0}>
        <table>
          <thead>
            <tr>
              {[keys[by], "Cost", ...Object.keys(tokenKinds), "Turns"].map((name) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row[by] ?? ""}>
                <th scope="row">
                  <div className="truncate">
                    <Label by={by} row={row} />
                  </div>
                </th>
                <Cells of={row} />
              </tr>
            ))}
          </tbody>
          <tfoot>
            <tr>
              <th scope="row">Total</th>
              <Cells of={total} />
            </tr>
          </tfoot>
        </table>
      </section>
      {hidden > 0 && <p className="usage-note">These are the {rows.length} that cost most. The total counts all.</p>}
    </>
  );
}

function Label({ by, row }: { by: Key; row: Row }) {
  const titleOf = useHarnessTitle();
  const value = row[by] ?? "";
  switch (by) {
    case "harness":
      return titleOf(value);
    case "day":
      return dayName(value);
    case "model":
      return value || <span className="muted">Not named</span>;
    case "session":
      if (row.deleted) return <span className="muted">Deleted session</span>;
      return <Link to={sessionPath(value)}>{row.name || row.title || value}</Link>;
  }
}

function Cells({ of }: { of: Spending }) {
  return (
    <>
      <td>
        <Figure of={of} measure="cost" />
      </td>
      {Object.values(tokenKinds).map((kind) => (
        <td key={kind}>
          <Figure of={of} measure="tokens" only={kind} />
        </td>
      ))}
      <td>{of.turns.toLocaleString("en")}</td>
    </>
  );
}
