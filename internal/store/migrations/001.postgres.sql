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
