-- The messages that a search looks in, case-folded.
CREATE TABLE texts (
	session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	text    TEXT NOT NULL,
	rowid   INTEGER PRIMARY KEY
);
CREATE INDEX texts_by_session ON texts (session);

-- Trigrams find words in any script. Whoever changes texts keeps them in step.
CREATE VIRTUAL TABLE trigrams USING fts5 (text, content = texts, columnsize = 0, tokenize = 'trigram case_sensitive 1');
