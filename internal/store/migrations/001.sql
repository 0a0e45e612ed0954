-- Times are Unix microseconds.

CREATE TABLE sessions (
	id          TEXT PRIMARY KEY,
	name        TEXT UNIQUE,
	dir         TEXT NOT NULL,
	title       TEXT NOT NULL DEFAULT '',
	settings    TEXT NOT NULL,
	forked_from TEXT NOT NULL DEFAULT '',
	created     BIGINT NOT NULL,
	updated     BIGINT NOT NULL,
	last_seq    BIGINT NOT NULL DEFAULT 0,
	epoch       BIGINT NOT NULL DEFAULT 0,
	-- A subagent's session has a parent, under which agent is its name.
	parent      TEXT REFERENCES sessions ON DELETE CASCADE,
	agent       TEXT NOT NULL DEFAULT '',
	UNIQUE (parent, agent)
);
CREATE INDEX sessions_by_update ON sessions (updated, id);
CREATE INDEX sessions_by_dir ON sessions (dir, updated, id);

CREATE TABLE events (
	session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	seq     BIGINT NOT NULL,
	time    BIGINT NOT NULL,
	type    TEXT NOT NULL,
	run     TEXT NOT NULL,
	harness TEXT NOT NULL,
	model   TEXT NOT NULL,
	blob    TEXT NOT NULL,
	data    TEXT NOT NULL,
	parent_session TEXT NOT NULL,
	parent_run     TEXT NOT NULL,
	path           TEXT NOT NULL,
	PRIMARY KEY (session, seq)
);

CREATE TABLE blobs (
	session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	id      TEXT NOT NULL,
	part    INTEGER NOT NULL,
	data    BYTEA NOT NULL,
	PRIMARY KEY (session, id, part)
);

-- A row lasts from the submit to the run's last event.
CREATE TABLE queue (
	session       TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	run           TEXT NOT NULL,
	position      BIGINT NOT NULL,
	client        TEXT NOT NULL,
	steers        TEXT NOT NULL,
	stop          INTEGER NOT NULL DEFAULT 0,
	stop_reason   TEXT NOT NULL DEFAULT '',
	submission    TEXT NOT NULL,
	PRIMARY KEY (session, run)
);

-- What was submitted under an idempotency key.
CREATE TABLE submits (
	session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	key     TEXT NOT NULL,
	digest  TEXT NOT NULL,
	run     TEXT NOT NULL,
	PRIMARY KEY (session, key)
);

-- An index of the log. A turn is a run whose prompt reached a harness.
CREATE TABLE runs (
	session   TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	id        TEXT NOT NULL,
	harness   TEXT NOT NULL,
	first_seq BIGINT NOT NULL,
	last_seq  BIGINT NOT NULL DEFAULT 0,
	turn      BOOLEAN NOT NULL DEFAULT FALSE,
	PRIMARY KEY (session, id)
);
CREATE INDEX runs_in_order ON runs (session, first_seq);

CREATE TABLE requests (
	session  TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	id       TEXT NOT NULL,
	seq      BIGINT NOT NULL,
	decision TEXT NOT NULL DEFAULT '',
	answer   TEXT NOT NULL DEFAULT '{}',
	PRIMARY KEY (session, id)
);

CREATE TABLE bindings (
	session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	harness TEXT NOT NULL,
	state   TEXT NOT NULL,
	PRIMARY KEY (session, harness)
);

-- The holder is a session's id or a project's folder.
CREATE TABLE grants (
	holder TEXT NOT NULL,
	rule   TEXT NOT NULL,
	PRIMARY KEY (holder, rule)
);

CREATE TABLE trusted (project TEXT PRIMARY KEY);

-- The one table that is SQLite's own. Trigrams find words in any script.
CREATE VIRTUAL TABLE texts USING fts5 (session UNINDEXED, text, tokenize = 'trigram');

-- The slash commands that a harness last offered. They are apart from the
-- binding, which is written several times a run.
CREATE TABLE commands (
	session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	harness TEXT NOT NULL,
	list    TEXT NOT NULL,
	PRIMARY KEY (session, harness)
);
