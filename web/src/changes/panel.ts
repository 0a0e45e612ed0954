import { cell } from "../ui/cell.ts";

/** Whose changes are on show: a session's, or those of one of its runs. */
export const panel = cell<{ session: string; run?: string } | undefined>(undefined);
