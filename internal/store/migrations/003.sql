-- Where a session's turns also are: each native session that it has begun or
-- was imported from, and, with no harness, the exported session that it copies.
CREATE TABLE origins (
	id      TEXT NOT NULL,
	harness TEXT NOT NULL,
	session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	-- How far it has been imported, as JSON.
	place   TEXT NOT NULL DEFAULT '{}',
	PRIMARY KEY (session, harness, id)
);

-- The messages of a large import from first_seq on are not in texts.
CREATE TABLE unindexed (
	session   TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
	first_seq BIGINT NOT NULL
);
