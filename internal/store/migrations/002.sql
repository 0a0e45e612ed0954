-- A harness that has met a limit. Its definition is a digest, so that the same
-- name on another endpoint or account is another harness.
CREATE TABLE cooldowns (
	harness    TEXT NOT NULL,
	definition TEXT NOT NULL,
	cause      TEXT NOT NULL,
	ends       BIGINT NOT NULL,
	told       BOOLEAN NOT NULL,
	PRIMARY KEY (harness, definition)
);
