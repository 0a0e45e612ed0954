-- A flow or a schedule's firing that is to run, from when it is asked for until
-- it has ended. It waits while it has no process, as after that one's death.
CREATE TABLE placements (
	id       TEXT PRIMARY KEY,
	session  TEXT REFERENCES sessions ON DELETE CASCADE,
	schedule TEXT REFERENCES schedules ON DELETE CASCADE,
	-- Both are JSON. Equal needs have equal text.
	needs    TEXT NOT NULL,
	errand   TEXT NOT NULL,
	created  BIGINT NOT NULL,
	process  TEXT REFERENCES processes ON DELETE SET NULL,
	-- The ticket is new for each holder.
	ticket   TEXT NOT NULL,
	-- It takes no room on its node: ever if it is light, and for now if it is resting.
	light    BOOLEAN NOT NULL,
	resting  BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX waiting_placements ON placements (created, id) WHERE process IS NULL;
CREATE INDEX placements_by_process ON placements (process);
CREATE INDEX placements_by_session ON placements (session);

-- The folders that work has asked for, and that a node has found it does not have.
CREATE TABLE absences (
	process TEXT NOT NULL REFERENCES processes ON DELETE CASCADE,
	dir     TEXT NOT NULL,
	PRIMARY KEY (process, dir)
);

-- The rules of the config that a schedule was added under, as JSON.
CREATE TABLE schedule_rules (
	schedule TEXT PRIMARY KEY REFERENCES schedules ON DELETE CASCADE,
	rules    TEXT NOT NULL
);

-- A flow's journal goes with its session. DBOS makes its tables when it is first
-- launched, so no foreign key can say this.
CREATE FUNCTION delete_journal() RETURNS TRIGGER LANGUAGE plpgsql AS $$
BEGIN
	IF to_regclass('reins_flows.workflow_output') IS NOT NULL THEN
		WITH steps AS (
			DELETE FROM reins_flows.workflow_status WHERE attributes @> jsonb_build_object('flow', OLD.id) RETURNING workflow_uuid
		), inputs AS (
			DELETE FROM reins_flows.workflow_input i USING steps WHERE i.workflow_uuid = steps.workflow_uuid
		)
		DELETE FROM reins_flows.workflow_output o USING steps WHERE o.workflow_uuid = steps.workflow_uuid;
	END IF;
	RETURN NULL;
END $$;
CREATE TRIGGER delete_journal AFTER DELETE ON sessions FOR EACH ROW WHEN (OLD.group_name = 'flow') EXECUTE FUNCTION delete_journal();
