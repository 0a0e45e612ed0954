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
