-- A process that uses a shared database. It is alive exactly while it has a row,
-- which anyone may remove once it has expired, and an id never comes back.
CREATE TABLE processes (
	id      TEXT PRIMARY KEY,
	home    TEXT NOT NULL,
	-- Both are in microseconds, and expires is by the database's clock.
	lease   BIGINT NOT NULL,
	expires BIGINT NOT NULL
);

-- The ticket tells one taking of a lock from another by the same holder.
CREATE TABLE locks (
	name   TEXT PRIMARY KEY,
	holder TEXT NOT NULL REFERENCES processes ON DELETE CASCADE,
	ticket TEXT NOT NULL
);

-- The process that has the session's lease, if it is still alive, and the home
-- that last began a run. Both are empty in a home's own database.
ALTER TABLE sessions ADD COLUMN owner TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN home TEXT NOT NULL DEFAULT '';

-- A data folder that has used a shared database, and where it was last.
CREATE TABLE homes (
	id   TEXT PRIMARY KEY,
	host TEXT NOT NULL,
	dir  TEXT NOT NULL
);

-- What a home has yet to remove of a deleted session: its folder, and its
-- checkpoints in repo unless that is empty.
CREATE TABLE remains (
	home    TEXT NOT NULL,
	session TEXT NOT NULL,
	repo    TEXT NOT NULL,
	PRIMARY KEY (home, session, repo)
);

-- These are about the files and the logins of one home.
ALTER TABLE checkpoints ADD COLUMN home TEXT NOT NULL DEFAULT '';
ALTER TABLE worktrees ADD COLUMN home TEXT NOT NULL DEFAULT '';
ALTER TABLE origins ADD COLUMN home TEXT NOT NULL DEFAULT '';

DROP TABLE bindings;
CREATE TABLE bindings (
	session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	harness TEXT NOT NULL,
	state   TEXT NOT NULL,
	home    TEXT NOT NULL DEFAULT '',
	PRIMARY KEY (session, home, harness)
);

DROP TABLE cooldowns;
CREATE TABLE cooldowns (
	harness    TEXT NOT NULL,
	definition TEXT NOT NULL,
	cause      TEXT NOT NULL,
	ends       BIGINT NOT NULL,
	told       BOOLEAN NOT NULL,
	home       TEXT NOT NULL DEFAULT '',
	PRIMARY KEY (home, harness, definition)
);

DROP TABLE quotas;
CREATE TABLE quotas (
	harness TEXT NOT NULL,
	name    TEXT NOT NULL,
	used    DOUBLE PRECISION,
	resets  BIGINT,
	told    BIGINT NOT NULL,
	home    TEXT NOT NULL DEFAULT '',
	PRIMARY KEY (home, harness, name)
);
