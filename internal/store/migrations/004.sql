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
