-- A row outlasts a discard, so that the next prompt can make the worktree anew.
CREATE TABLE worktrees (
	session   TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
	path      TEXT NOT NULL UNIQUE,
	branch    TEXT NOT NULL,
	head      TEXT NOT NULL,
	checkout  TEXT NOT NULL,
	project   TEXT NOT NULL,
	folder    TEXT NOT NULL,
	discarded BOOLEAN NOT NULL,
	renewed   BIGINT NOT NULL
);
CREATE INDEX worktrees_by_folder ON worktrees (folder);
