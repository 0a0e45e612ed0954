import { Popover } from "@base-ui/react/popover";
import { type KeyboardEvent, useState } from "react";
import { facts } from "../transcript/format.ts";
import { Badge } from "../ui/Badge.tsx";
import { Prose, sentence } from "../ui/Prose.tsx";
import { markOf, marks, nameOf } from "./marks.ts";
import { type Entry, limitOf, type Sheet, useHarnessTitle } from "./queries.ts";
import "./matrix.css";

type Cell = { sheet: Sheet; entry: Entry };

const details = Popover.createHandle<Cell>();

/** Every feature of every harness. One cell takes the Tab key, and the arrows move from it. */
export function Matrix({ sheets: all }: { sheets: Sheet[] }) {
  const titleOf = useHarnessTitle();
  const installed = all.filter(({ state }) => state !== "not_installed");
  const [onlyInstalled, setOnlyInstalled] = useState(false);
  const sheets = onlyInstalled ? installed : [...new Set([...installed, ...all])];
  const features = all[0]?.features ?? [];
  const [stop, setStop] = useState({ row: 0, column: 0 });
  const stopColumn = Math.min(stop.column, sheets.length - 1);

  function move(event: KeyboardEvent<HTMLElement>) {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    const [down = 0, right = 0] = step;
    event.currentTarget.querySelector<HTMLElement>(`[data-cell="${stop.row + down},${stopColumn + right}"]`)?.focus();
  }

  return (
    <div className="matrix-page">
      <div className="matrix-key">
        {Object.values(marks).map(({ label, icon: Icon, tone }) => (
          <span key={label} data-tone={tone}>
            <Icon />
            {label}
          </span>
        ))}
        <span>
          <b>R</b>By Reins
        </span>
        {installed.length > 0 && installed.length < all.length && (
          <label>
            <input
              type="checkbox"
              checked={onlyInstalled}
              onChange={({ target }) => setOnlyInstalled(target.checked)}
            />
            Installed only
          </label>
        )}
      </div>
      <div className="matrix">
        <table aria-label="Features by harness" onKeyDown={move}>
          <thead>
            <tr>
              <th scope="col">Choose a mark for its reason</th>
              {sheets.map(({ harness, version, state }) => (
                <th key={harness} scope="col">
                  {titleOf(harness)}
                  <small>{state === "not_installed" ? "Not installed" : (version ?? "Installed")}</small>
                </th>
              ))}
            </tr>
          </thead>
          {Array.from(
            Map.groupBy(features.entries(), ([, { group }]) => group),
            ([group, rows]) => (
              <tbody key={group}>
                <tr className="matrix-group">
                  <th scope="rowgroup">{nameOf(group)}</th>
                  <td colSpan={sheets.length} />
                </tr>
                {rows.map(([row, { feature }]) => (
                  <tr key={feature}>
                    <th scope="row">{nameOf(feature)}</th>
                    {sheets.map((sheet, column) => {
                      const entry = sheet.features[row] as Entry;
                      const { label, icon: Icon, tone } = marks[markOf(entry)];
                      return (
                        <td key={sheet.harness}>
                          <Popover.Trigger
                            handle={details}
                            payload={{ sheet, entry }}
                            data-tone={tone}
                            data-reach={entry.reach}
                            data-cell={`${row},${column}`}
                            tabIndex={row === stop.row && column === stopColumn ? 0 : -1}
                            aria-label={`${nameOf(feature)} on ${titleOf(sheet.harness)}: ${label}`}
                            onFocus={() => setStop({ row, column })}
                          >
                            <Icon />
                          </Popover.Trigger>
                        </td>
                      );
                    })}
                  </tr>
                ))}
              </tbody>
            ),
          )}
        </table>
      </div>
      <Popover.Root handle={details}>
        {({ payload }) => (
          <Popover.Portal>
            <Popover.Positioner sideOffset={4} collisionPadding={8} className="positioner">
              <Popover.Popup className="popup popover reason">{payload && <Reason {...payload} />}</Popover.Popup>
            </Popover.Positioner>
          </Popover.Portal>
        )}
      </Popover.Root>
    </div>
  );
}

const reaches = {
  native: "The harness provides it.",
  runtime: "Reins provides it, the same on every harness.",
  stand_in: "Reins stands in, until the harness can.",
};

const sources = { shipped: "Reins's own tests", probe: "Your probe", live: "Your live probe" };

function Reason({ sheet, entry }: Cell) {
  const titleOf = useHarnessTitle();
  const { label, tone } = marks[markOf(entry)];
  const { feature, reach, evidence } = entry;
  const origin = markOf(entry) === "pending" ? "No probe has seen it work yet." : reach && reaches[reach];
  const texts = [origin, limitOf(entry), evidence?.violation].filter((text) => text !== undefined);
  return (
    <>
      <header>
        <Popover.Title>
          {nameOf(feature)} on {titleOf(sheet.harness)}
        </Popover.Title>
        <Badge tone={tone}>{label}</Badge>
      </header>
      {[...new Set(texts)].map((text) => (
        <p key={text}>
          <Prose text={sentence(text)} />
        </p>
      ))}
      {evidence && (
        <footer className="muted">
          {[...new Set(evidence.observations)].map((seen) => (
            <p key={seen}>{sentence(seen)}</p>
          ))}
          <p>{facts(sources[evidence.source], evidence.version, evidence.platform, evidence.date)}</p>
        </footer>
      )}
    </>
  );
}
