import { useServer } from "../app/api.ts";
import { Header } from "../app/Frame.tsx";
import { Link, usePath } from "../app/router.tsx";
import { oneLine, reveal } from "../markdown/text.ts";
import { NodePicker } from "../nodes/NodePicker.tsx";
import { folderName } from "../sessions/projects.ts";
import { facts } from "../transcript/format.ts";
import { Callout } from "../ui/Callout.tsx";
import { Failure } from "../ui/Failure.tsx";
import { Actions } from "./Actions.tsx";
import { Details } from "./Details.tsx";
import { Next, Outcome, workOf } from "./figures.tsx";
import { NewSchedule } from "./NewSchedule.tsx";
import { type Schedule, schedulePath, useSchedules } from "./queries.ts";
import "../styles/page.css";
import "./schedules.css";

/** Shows /schedules, and one of them at /schedules/ID. */
export default function SchedulesPage() {
  const id = usePath().split("/")[2];
  const { scripted, node } = useServer();
  if (id) return <Details key={id} id={id} />;
  return (
    <>
      <Header title="Schedules">
        <NodePicker />
      </Header>
      <div className="page">
        <p className="page-lead">
          Run a prompt or a flow at set times, while {node ? "a node" : "this server"} is running. Each firing is a new
          session, whose requests wait for you in the inbox.
        </p>
        {scripted && <Callout tone="info">On the scripted model, a schedule fires only when you run it.</Callout>}
        <List />
        <NewSchedule />
      </div>
    </>
  );
}

function List() {
  const { data, error, refetch } = useSchedules();
  if (!data?.length) return <Failure error={error} retry={refetch} />;
  return (
    <ul className="page-list" aria-label="Schedules">
      {data.map((schedule) => (
        <Row key={schedule.id} schedule={schedule} />
      ))}
    </ul>
  );
}

function Row({ schedule }: { schedule: Schedule }) {
  const { id, name, cron = "Once", zone, dir, firings } = schedule;
  return (
    <li className="page-row">
      <div>
        <p className="schedule-name">
          <Link to={schedulePath(id)}>{name}</Link>
          {firings[0] && <Outcome firing={firings[0]} />}
        </p>
        <p className="truncate">{oneLine(reveal(workOf(schedule)), 200)}</p>
        <p className="muted">
          <Next schedule={schedule} /> · {facts(cron.replaceAll(" ", "\u00a0"), zone, folderName(dir))}
        </p>
      </div>
      <Actions schedule={schedule} />
    </li>
  );
}
