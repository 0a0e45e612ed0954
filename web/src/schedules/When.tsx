import { useId, useMemo } from "react";
import { useSettled } from "../ui/hooks.ts";
import { Prose, sentence } from "../ui/Prose.tsx";
import { Moment } from "./figures.tsx";
import { type Timing, usePreview } from "./queries.ts";

const presets = {
  "0 9 * * mon-fri": "Weekdays at 09:00",
  "0 3 * * *": "Every night at 03:00",
  "0 9 * * mon": "Mondays at 09:00",
  "0 * * * *": "Every hour",
};

export const usualTiming = (): Timing => ({
  cron: "0 9 * * mon-fri",
  zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
});

/** The fields that say when, with the times that they come to. */
export function When({ timing, onChange }: { timing: Timing; onChange: (timing: Timing) => void }) {
  const { cron, at = "", zone = "" } = timing;
  const zones = useMemo(() => Intl.supportedValuesOf("timeZone"), []);
  const list = useId();
  const exact = { className: "field", required: true, spellCheck: false, autoCapitalize: "off" };
  const kind = cron === undefined ? "once" : Object.hasOwn(presets, cron) ? cron : "";
  return (
    <>
      <div className="schedule-fields">
        <label className="labelled">
          Repeat
          <select
            className="field"
            value={kind}
            onChange={({ target: { value } }) => onChange(value === "once" ? { at, zone } : { cron: value, zone })}
          >
            {Object.entries(presets).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
            <option value="">Custom</option>
            <option value="once">Only once</option>
          </select>
        </label>
        {cron === undefined ? (
          <label className="labelled">
            Date and time
            <input
              {...exact}
              type="datetime-local"
              value={at}
              onChange={(e) => onChange({ at: e.target.value, zone })}
            />
          </label>
        ) : (
          <label className="labelled">
            Cron expression
            <input
              {...exact}
              placeholder="minute hour day month weekday"
              value={cron}
              onChange={(e) => onChange({ cron: e.target.value, zone })}
            />
          </label>
        )}
        <label className="labelled">
          Time zone
          <input {...exact} list={list} value={zone} onChange={(e) => onChange({ ...timing, zone: e.target.value })} />
        </label>
        <datalist id={list}>
          {zones.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </div>
      <div className="schedule-preview muted" role="status" aria-label="Next times">
        {(cron || at) && <Preview timing={timing} />}
      </div>
    </>
  );
}

function Preview({ timing }: { timing: Timing }) {
  const { data, error } = usePreview(useSettled(timing, 300));
  if (error) return <Prose text={sentence(error)} />;
  if (data?.times.length === 0) return "It would never fire.";
  return (
    <ol>
      {data?.times.map((time) => (
        <li key={time}>
          <Moment time={time} />
        </li>
      ))}
    </ol>
  );
}
