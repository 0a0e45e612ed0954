-- A process that uses a shared database. It is alive exactly while it has a row,
-- which anyone may remove once it has expired, and an id never comes back.
CREATE TABLE processes (
	id      TEXT PRIMARY KEY,
	home    TEXT NOT NULL,
	host    TEXT NOT NULL,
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
