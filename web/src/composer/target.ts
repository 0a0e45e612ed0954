import type { Settings } from "../sessions/queries.ts";
import type { Upload } from "./attachments.ts";

export interface Message {
  prompt: string;
  attachments: Upload[];
  /** The same for every attempt at one message, so that it runs once. */
  key: string;
}

/** A slash command of Reins's own. */
export interface Command {
  name: string;
  description: string;
  /** What may follow its name. Without it, nothing may. */
  hint?: string;
  /** The arguments that it suggests. With these, it needs one. */
  choices?: { value: string; label: string; detail?: string; disabled?: boolean }[];
  run(argument: string): unknown;
}

/** What a composer writes to: a session, or a chat that has yet to begin. */
export interface Target {
  /** The name that its draft is kept under. */
  draft: string;
  session?: string;
  dir: string;
  settings: Settings;
  /** Earlier prompts, oldest first. */
  prompts?: string[];
  commands?: Command[];
  /** The run under way. */
  run?: {
    harness: string;
    /** Whether the settings have been changed since it began. */
    outdated: boolean;
    steer(text: string): Promise<void>;
    stop(): Promise<void>;
  };
  change(patch: Settings): void;
  /** Hears that the person is writing. */
  engage(): void;
  /** Calls `sent` as soon as the server has the message. */
  send(message: Message, sent: () => void): Promise<void>;
}
