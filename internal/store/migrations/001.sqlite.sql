-- Trigrams find words in any script.
CREATE VIRTUAL TABLE texts USING fts5 (session UNINDEXED, text, tokenize = 'trigram');
