-- A row is a run that could change files, or an undo, which has no run.
CREATE TABLE checkpoints (
	session  TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
	position BIGINT NOT NULL,
	run      TEXT NOT NULL,
	-- seq is that of the run's first event. An undo's is zero until it is logged.
	seq      BIGINT NOT NULL,
	repo     TEXT NOT NULL,
	checkout TEXT NOT NULL,
	began    BIGINT NOT NULL,
	ended    BIGINT NOT NULL,
	-- The states of the whole checkout, and then of the changed files alone.
	all_before     TEXT NOT NULL,
	all_after      TEXT NOT NULL,
	changed_before TEXT NOT NULL,
	changed_after  TEXT NOT NULL,
	-- An undo's event.
	restored TEXT NOT NULL,
	PRIMARY KEY (session, position)
);
CREATE INDEX checkpoints_by_repo ON checkpoints (repo, ended);
