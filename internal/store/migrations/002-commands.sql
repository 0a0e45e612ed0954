-- The slash commands that a harness last offered. They are apart from the
-- binding, which is written several times a run.
CREATE TABLE commands (
	session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	harness TEXT NOT NULL,
	list    TEXT NOT NULL,
	PRIMARY KEY (session, harness)
);
