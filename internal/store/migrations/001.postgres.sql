-- The text is case-folded already, so that a search does not depend on the locale.
CREATE TABLE texts (
	session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	text    TEXT NOT NULL,
	rowid   BIGINT GENERATED ALWAYS AS IDENTITY,
	PRIMARY KEY (session, rowid)
);

-- Without pg_trgm a search finds the same, by reading every text.
DO $$
BEGIN
	EXECUTE format('CREATE EXTENSION IF NOT EXISTS pg_trgm SCHEMA %I', COALESCE(
		(SELECT nspname FROM pg_namespace WHERE nspname = 'public' AND has_schema_privilege(oid, 'CREATE')), 'reins'));
	EXECUTE format('CREATE INDEX texts_by_trigram ON texts USING gin (text %s.gin_trgm_ops)',
		(SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_trgm'));
EXCEPTION WHEN insufficient_privilege OR undefined_file OR feature_not_supported THEN
END $$;

-- Every commit of events updates a row, which is cheap while its page has room.
ALTER TABLE sessions SET (fillfactor = 70);

-- A rule can be longer than an entry of an index.
ALTER TABLE grants DROP CONSTRAINT grants_pkey;
CREATE UNIQUE INDEX grants_by_holder ON grants (holder, md5(rule));
ALTER TABLE grants REPLICA IDENTITY FULL;

-- The last transaction of each of a process's writers, by which one that has lost
-- its connection learns whether it committed.
CREATE TABLE commits (
	writer TEXT PRIMARY KEY,
	serial BIGINT NOT NULL,
	used   TIMESTAMPTZ NOT NULL DEFAULT now()
) WITH (fillfactor = 10);

-- It ends a transaction whose COMMIT has been sent already.
CREATE FUNCTION require_change(changed BIGINT) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	IF changed = 0 THEN
		RAISE no_data_found USING MESSAGE = 'reins: the condition of a write no longer holds';
	END IF;
END $$;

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

-- A server on a shared database. It is alive while its process is, and the row
-- stays for a while after that.
CREATE TABLE nodes (
	name    TEXT PRIMARY KEY,
	home    TEXT NOT NULL,
	process TEXT NOT NULL,
	-- The hash of the token that it shows to other nodes.
	token   TEXT NOT NULL,
	-- What it says of itself, as JSON.
	about   TEXT NOT NULL,
	-- Anyone may set drain. The node sets drained once it has no work left.
	drain   BOOLEAN NOT NULL,
	drained BOOLEAN NOT NULL,
	stopped BOOLEAN NOT NULL,
	started BIGINT NOT NULL,
	seen    BIGINT NOT NULL
);

-- What has been copied from a home's own store, so that nothing comes twice, not
-- even after it was deleted or revoked here. The item is a session's id, or a digest
-- of another row's key, and the mark says how far a session had come.
CREATE TABLE copies (
	home TEXT NOT NULL,
	item TEXT NOT NULL,
	mark TEXT NOT NULL,
	PRIMARY KEY (home, item)
);

-- A flow or a schedule's firing that is to run, from when it is asked for until
-- it has ended. It waits while it has no process, as after that one's death.
CREATE TABLE placements (
	id       TEXT PRIMARY KEY,
	session  TEXT REFERENCES sessions ON DELETE CASCADE,
	schedule TEXT REFERENCES schedules ON DELETE CASCADE,
	-- Both are JSON. Equal needs have equal text.
	needs    TEXT NOT NULL,
	errand   TEXT NOT NULL,
	created  BIGINT NOT NULL,
	process  TEXT REFERENCES processes ON DELETE SET NULL,
	-- The ticket is new for each holder.
	ticket   TEXT NOT NULL,
	-- It takes no room on its node: ever if it is light, and for now if it is resting.
	light    BOOLEAN NOT NULL,
	resting  BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX waiting_placements ON placements (created, id) WHERE process IS NULL;
CREATE INDEX placements_by_process ON placements (process);
CREATE INDEX placements_by_session ON placements (session);

-- The folders that work has asked for, and that a node has found it does not have.
CREATE TABLE absences (
	process TEXT NOT NULL REFERENCES processes ON DELETE CASCADE,
	dir     TEXT NOT NULL,
	PRIMARY KEY (process, dir)
);

-- The rules of the config that a schedule was added under, as JSON.
CREATE TABLE schedule_rules (
	schedule TEXT PRIMARY KEY REFERENCES schedules ON DELETE CASCADE,
	rules    TEXT NOT NULL
);

-- A flow's journal goes with its session. DBOS makes its tables when it is first
-- launched, so no foreign key can say this.
CREATE FUNCTION delete_journal() RETURNS TRIGGER LANGUAGE plpgsql AS $$
BEGIN
	IF to_regclass('reins_flows.workflow_output') IS NOT NULL THEN
		WITH steps AS (
			DELETE FROM reins_flows.workflow_status WHERE attributes @> jsonb_build_object('flow', OLD.id) RETURNING workflow_uuid
		), inputs AS (
			DELETE FROM reins_flows.workflow_input i USING steps WHERE i.workflow_uuid = steps.workflow_uuid
		)
		DELETE FROM reins_flows.workflow_output o USING steps WHERE o.workflow_uuid = steps.workflow_uuid;
	END IF;
	RETURN NULL;
END $$;
CREATE TRIGGER delete_journal AFTER DELETE ON sessions FOR EACH ROW WHEN (OLD.group_name = 'flow') EXECUTE FUNCTION delete_journal();
