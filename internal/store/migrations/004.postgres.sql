-- What has been copied from a home's own store, so that nothing comes twice, not
-- even after it was deleted or revoked here. The item is a session's id, or a digest
-- of another row's key, and the mark says how far a session had come.
CREATE TABLE copies (
	home TEXT NOT NULL,
	item TEXT NOT NULL,
	mark TEXT NOT NULL,
	PRIMARY KEY (home, item)
);
