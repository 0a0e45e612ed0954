import { Eye, FlaskConical } from "lucide-react";
import { useCell } from "../ui/cell.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { closeDialog, openDialog } from "../ui/dialogs.tsx";
import { useSettled } from "../ui/hooks.ts";
import { Spinner } from "../ui/Spinner.tsx";
import { connected } from "./activity.ts";
import { useServer } from "./api.ts";

export function Banners() {
  const { scripted, read_only: readOnly } = useServer();
  const online = useCell(connected);
  // A break that mends at once is no news.
  const offline = !useSettled(online, 800) && !online;
  return (
    <>
      {readOnly && (
        <p className="banner" data-tone="info">
          <Eye />
          <span>
            <strong>Read-only.</strong> This login can watch, but not send, answer or change anything.
          </span>
        </p>
      )}
      {scripted && !readOnly && (
        <p className="banner" data-tone="info">
          <FlaskConical />
          <span>
            <strong>Scripted model.</strong>{" "}
            <span className="wide-only">The harnesses and their tools are real; the model only obeys a few verbs.</span>{" "}
            <button type="button" onClick={() => openDialog(<VerbsDialog />)}>
              Show the verbs
            </button>
          </span>
        </p>
      )}
      <div role="status">
        {offline && (
          <p className="banner" data-tone="warning">
            <Spinner />
            <span>
              <strong>Reconnecting.</strong> If the server has stopped, run <code>reins web</code> again. Your draft is
              kept.
            </span>
          </p>
        )}
      </div>
    </>
  );
}

const verbs = {
  "say TEXT": "Answers with the text",
  "slowly TEXT": "Streams it word by word",
  "think TEXT": "Reasons first",
  "count N": "Streams 1 to N",
  "run COMMAND": "Runs a shell command",
  "read PATH": "Reads a file",
  "write PATH TEXT": "Writes a file",
  "edit PATH OLD => NEW": "Edits, after a read",
  "fetch URL": "Fetches a page",
  "ask QUESTION | A | B": "Asks you",
  "steps +DONE | >NOW": "Shows its plan",
  "propose MARKDOWN": "Proposes a plan",
  "delegate PROMPT": "Starts a subagent",
  "call TOOL JSON": "Calls any tool",
  "fail STATUS": "Fails with the status",
  limit: "Meets a rate limit",
  hang: "Waits until you stop it",
};

function VerbsDialog() {
  const description = (
    <>
      Begin a prompt with a verb, and any further line with <code>then</code> and another. No account is used, but
      commands really run and files really change.
    </>
  );
  return (
    <Dialog title="What the scripted model obeys" description={description} wide onClose={closeDialog}>
      <div className="legend">
        <dl>
          {Object.entries(verbs).map(([verb, does]) => (
            <div key={verb}>
              <dt>
                <code>{verb}</code>
              </dt>
              <dd>{does}</dd>
            </div>
          ))}
        </dl>
      </div>
    </Dialog>
  );
}
