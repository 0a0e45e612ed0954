-- Times are Unix microseconds. A row with a home is about the files or the logins
-- of that home alone.

CREATE TABLE sessions (
	id          TEXT PRIMARY KEY,
	name        TEXT UNIQUE,
	dir         TEXT NOT NULL,
	title       TEXT NOT NULL DEFAULT '',
	settings    TEXT NOT NULL,
	forked_from TEXT NOT NULL DEFAULT '',
	group_name  TEXT NOT NULL DEFAULT '',
	created     BIGINT NOT NULL,
	updated     BIGINT NOT NULL,
	last_seq    BIGINT NOT NULL DEFAULT 0,
	epoch       BIGINT NOT NULL DEFAULT 0,
	-- A subagent's session has a parent, under which agent is its name.
	parent      TEXT REFERENCES sessions ON DELETE CASCADE,
	agent       TEXT NOT NULL DEFAULT '',
	-- The process that has the session's lease, if it is still alive, and the home
	-- that last began a run. Both are empty in a home's own database.
	owner       TEXT NOT NULL DEFAULT '',
	home        TEXT NOT NULL DEFAULT '',
	-- The usage of a long session's runs up to some event, as JSON. It saves adding them up again.
	subtotal    TEXT NOT NULL DEFAULT '{}',
	UNIQUE (parent, agent)
);
CREATE INDEX sessions_by_update ON sessions (group_name, updated, id) WHERE agent = '';
CREATE INDEX sessions_by_dir ON sessions (dir, group_name, updated, id);

-- The sessions that were lately changed or deleted, in a way that leaves updated as it is.
CREATE TABLE edits (
	time    BIGINT NOT NULL,
	session TEXT NOT NULL,
	PRIMARY KEY (time, session)
);

CREATE TABLE memos (
	session TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
	data    BYTEA NOT NULL
);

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
-- Neither index has a streamed message's deltas. To use one, a query repeats its condition.
CREATE INDEX folded_events ON events (session, seq)
	WHERE type <> 'message.delta' AND type <> 'tool.delta' AND type <> 'native';
CREATE INDEX guiding_events ON events (session, seq)
	WHERE (type = 'message.user' OR type = 'plan.updated' OR
		(type = 'request.opened' OR type = 'request.resolved') AND data NOT LIKE '%"kind":"approval"%');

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
CREATE INDEX runs_by_end ON runs (session, last_seq, turn);

CREATE TABLE requests (
	session  TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	id       TEXT NOT NULL,
	seq      BIGINT NOT NULL,
	decision TEXT NOT NULL DEFAULT '',
	answer   TEXT NOT NULL DEFAULT '{}',
	PRIMARY KEY (session, id)
);
CREATE INDEX open_requests ON requests (session) WHERE decision = '';

CREATE TABLE bindings (
	session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	harness TEXT NOT NULL,
	state   TEXT NOT NULL,
	home    TEXT NOT NULL DEFAULT '',
	PRIMARY KEY (session, home, harness)
);

-- The holder is a session's id or a project's folder.
CREATE TABLE grants (
	holder TEXT NOT NULL,
	rule   TEXT NOT NULL,
	PRIMARY KEY (holder, rule)
);

CREATE TABLE trusted (project TEXT PRIMARY KEY);

-- The slash commands that a harness last offered. They are apart from the
-- binding, which is written several times a run.
CREATE TABLE commands (
	session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	harness TEXT NOT NULL,
	list    TEXT NOT NULL,
	PRIMARY KEY (session, harness)
);

-- A harness that has met a limit. Its definition is a digest, so that the same
-- name on another endpoint or account is another harness.
CREATE TABLE cooldowns (
	harness    TEXT NOT NULL,
	definition TEXT NOT NULL,
	cause      TEXT NOT NULL,
	ends       BIGINT NOT NULL,
	told       BOOLEAN NOT NULL,
	home       TEXT NOT NULL DEFAULT '',
	PRIMARY KEY (home, harness, definition)
);

-- Where a session's turns also are: each native session that it has begun or
-- was imported from, and, with no harness, the exported session that it copies.
CREATE TABLE origins (
	id      TEXT NOT NULL,
	harness TEXT NOT NULL,
	session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	-- How far it has been imported, as JSON.
	place   TEXT NOT NULL DEFAULT '{}',
	home    TEXT NOT NULL DEFAULT '',
	PRIMARY KEY (session, harness, id)
);

-- The messages of a large import from first_seq on are not in texts.
CREATE TABLE unindexed (
	session   TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
	first_seq BIGINT NOT NULL
);

-- A row is a run that could change files, or an undo, which has no run.
CREATE TABLE checkpoints (
	session  TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	position BIGINT NOT NULL,
	run      TEXT NOT NULL,
	-- seq is that of the run's first event. An undo's is zero until it is logged.
	seq      BIGINT NOT NULL,
	repo     TEXT NOT NULL,
	checkout TEXT NOT NULL,
	began    BIGINT NOT NULL,
	ended    BIGINT NOT NULL,
	-- The states of the whole checkout, and then of the changed files alone.
	all_before     TEXT NOT NULL,
	all_after      TEXT NOT NULL,
	changed_before TEXT NOT NULL,
	changed_after  TEXT NOT NULL,
	-- An undo's event.
	restored TEXT NOT NULL,
	home     TEXT NOT NULL DEFAULT '',
	PRIMARY KEY (session, position)
);
CREATE INDEX checkpoints_by_run ON checkpoints (session, run, position);
CREATE INDEX checkpoints_by_repo ON checkpoints (repo, ended);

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
	renewed   BIGINT NOT NULL,
	home      TEXT NOT NULL DEFAULT ''
);
CREATE INDEX worktrees_by_folder ON worktrees (folder);

-- The ledger: what a harness itself used for one prompt. A row is written as the
-- turn goes, never from the log, so that no copy of events counts again. It
-- outlives its session, which is the one at the top of the tree of subagents.
CREATE TABLE spending (
	run         TEXT NOT NULL,
	began       BIGINT NOT NULL,
	session     TEXT NOT NULL,
	harness     TEXT NOT NULL,
	model       TEXT NOT NULL,
	input       BIGINT,
	cache_read  BIGINT,
	cache_write BIGINT,
	output      BIGINT,
	reasoning   BIGINT,
	cost        DOUBLE PRECISION,
	notional    BOOLEAN NOT NULL,
	PRIMARY KEY (began, run, harness)
);
CREATE INDEX spending_by_session ON spending (session, run);

-- The latest that a harness has told of each limit of its subscription.
CREATE TABLE quotas (
	harness TEXT NOT NULL,
	name    TEXT NOT NULL,
	used    DOUBLE PRECISION,
	resets  BIGINT,
	told    BIGINT NOT NULL,
	home    TEXT NOT NULL DEFAULT '',
	PRIMARY KEY (home, harness, name)
);

-- The record is JSON, with the latest firings. It is replaced only if its version
-- is still the one that was read, which is how a firing is claimed.
CREATE TABLE schedules (
	id      TEXT PRIMARY KEY,
	name    TEXT NOT NULL UNIQUE,
	version BIGINT NOT NULL,
	-- When a clock must next see to it, if ever.
	due     BIGINT,
	record  TEXT NOT NULL
);
CREATE INDEX schedules_by_due ON schedules (due);

-- Who may use a server. Every secret is here only as its hash.
CREATE TABLE tokens (
	hash      TEXT PRIMARY KEY,
	name      TEXT NOT NULL UNIQUE,
	read_only BOOLEAN NOT NULL,
	created   BIGINT NOT NULL,
	used      BIGINT NOT NULL DEFAULT 0
);

-- A link that logs one browser in. It has no token if a server's own made it.
CREATE TABLE links (
	code      TEXT PRIMARY KEY,
	token     TEXT REFERENCES tokens ON DELETE CASCADE,
	read_only BOOLEAN NOT NULL,
	expires   BIGINT NOT NULL,
	exposed   BOOLEAN NOT NULL,
	-- The cookie that it was traded for.
	cookie    TEXT NOT NULL DEFAULT ''
);

CREATE TABLE logins (
	cookie    TEXT PRIMARY KEY,
	key       TEXT NOT NULL,
	token     TEXT REFERENCES tokens ON DELETE CASCADE,
	read_only BOOLEAN NOT NULL,
	expires   BIGINT NOT NULL
);
