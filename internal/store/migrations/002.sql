-- The record is JSON, with the latest firings. It is replaced only if its version
-- is still the one that was read, which is how a firing is claimed.
CREATE TABLE schedules (
	id      TEXT PRIMARY KEY,
	name    TEXT NOT NULL UNIQUE,
	version BIGINT NOT NULL,
	-- When a clock must next see to it, if ever.
	due     BIGINT,
	record  TEXT NOT NULL
);
CREATE INDEX schedules_by_due ON schedules (due);
