-- The ledger: what a harness itself used for one prompt. A row is written as the
-- turn goes, never from the log, so that no copy of events counts again. It
-- outlives its session, which is the one at the top of the tree of subagents.
CREATE TABLE spending (
	run         TEXT NOT NULL,
	began       BIGINT NOT NULL,
	session     TEXT NOT NULL,
	harness     TEXT NOT NULL,
	model       TEXT NOT NULL,
	input       BIGINT,
	cache_read  BIGINT,
	cache_write BIGINT,
	output      BIGINT,
	reasoning   BIGINT,
	cost        DOUBLE PRECISION,
	notional    BOOLEAN NOT NULL,
	PRIMARY KEY (began, run, harness)
);
CREATE INDEX spending_by_session ON spending (session);

-- The latest that a harness has told of each limit of its subscription.
CREATE TABLE quotas (
	harness TEXT NOT NULL,
	name    TEXT NOT NULL,
	used    DOUBLE PRECISION,
	resets  BIGINT,
	told    BIGINT NOT NULL,
	PRIMARY KEY (harness, name)
);
