import type { SessionInfo } from "./queries.ts";

export interface Project {
  dir: string;
  /** The folder's name, with its parent's if another project has the same. */
  name: string;
  sessions: SessionInfo[];
}

const tail = (dir: string, parts: number) => dir.split(/[/\\]/).filter(Boolean).slice(-parts).join("/") || dir;

export const folderName = (dir: string) => tail(dir, 1);

export function fromHome(dir: string, home: string): string {
  const rest = dir.slice(home.length);
  return home.length > 1 && dir.startsWith(home) && /^([/\\]|$)/.test(rest) ? `~${rest}` : dir;
}

/** Returns the person's own folder, also for a session that works in a worktree of it. */
export const projectOf = ({ dir, worktree }: Pick<SessionInfo, "dir" | "worktree">) =>
  worktree ? worktree.checkout + dir.slice(worktree.path.length) : dir;

/** Groups sessions by workspace, and keeps their order. */
export function projectsOf(sessions: SessionInfo[]): Project[] {
  const byDir = Map.groupBy(sessions, projectOf);
  const namesakes = Map.groupBy(byDir.keys(), folderName);
  return Array.from(byDir, ([dir, sessions]) => ({
    dir,
    name: tail(dir, namesakes.get(folderName(dir))?.length === 1 ? 1 : 2),
    sessions,
  }));
}

const units = [
  ["y", 525_600],
  ["mo", 43_800],
  ["w", 10_080],
  ["d", 1440],
  ["h", 60],
  ["m", 1],
] as const;

export function age(time: string, now: number): string {
  const minutes = (now - Date.parse(time)) / 60_000;
  const unit = units.find(([, size]) => minutes >= size);
  return unit ? `${Math.floor(minutes / unit[1])}${unit[0]}` : "now";
}
