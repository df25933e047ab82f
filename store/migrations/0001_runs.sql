-- +goose Up

-- Records are JSON; a field has a column of its own only if a query filters or orders by it.

-- The last time that a process took for its run ids, in Unix milliseconds.
CREATE TABLE id_epoch (millis BIGINT NOT NULL);
INSERT INTO id_epoch VALUES (0);

CREATE TABLE tokens (
    name   TEXT PRIMARY KEY,
    hash   TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL
);

CREATE TABLE audit (
    seq    INTEGER PRIMARY KEY,
    caller TEXT NOT NULL,
    target TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX audit_by_caller ON audit (caller, seq);
CREATE INDEX audit_by_target ON audit (target, seq);

-- A definition with its snapshot and without its properties, so that runs share it.
CREATE TABLE definitions (
    hash TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

CREATE TABLE runs (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    workflow   TEXT NOT NULL,
    status     TEXT NOT NULL,
    rerun      INTEGER NOT NULL,
    created    BIGINT NOT NULL, -- Unix milliseconds, and never less than the run before has
    modified   BIGINT NOT NULL,
    username   TEXT NOT NULL,
    alias      TEXT NOT NULL, -- the submitter's own id for the run, if it has one
    owner      TEXT, -- the process that drives the run; NULL once it has ended
    record     TEXT NOT NULL,
    definition TEXT NOT NULL,
    properties TEXT NOT NULL
);
CREATE INDEX runs_by_time ON runs (created, seq);
CREATE INDEX runs_by_status ON runs (status, seq);
CREATE INDEX runs_by_workflow ON runs (workflow, seq);
CREATE INDEX runs_by_workflow_and_status ON runs (workflow, status, seq);
CREATE INDEX runs_by_user ON runs (username, seq);
CREATE INDEX runs_by_alias ON runs (alias, seq) WHERE alias <> '';
CREATE INDEX runs_by_owner ON runs (owner, seq) WHERE owner IS NOT NULL;

-- The runs that were asked for with an idempotency key.
CREATE TABLE submissions (
    key    TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    run    BIGINT NOT NULL
) WITHOUT ROWID;

CREATE TABLE steps (
    run     BIGINT NOT NULL,
    name    TEXT NOT NULL,
    item    INTEGER NOT NULL,
    rerun   INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    through INTEGER NOT NULL, -- the last rerun in which the record counts
    record  TEXT NOT NULL,
    spec    TEXT, -- the evaluated action, while it runs
    PRIMARY KEY (run, name, item, rerun, attempt)
) WITHOUT ROWID;

CREATE TABLE statements (
    run     BIGINT NOT NULL,
    name    TEXT NOT NULL,
    item    INTEGER NOT NULL,
    rerun   INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    place   INTEGER NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (run, name, item, rerun, attempt, place)
);

-- The plan types and strict rules that occur among a run's statements.
-- The run's workflow and status are repeated, so that each mix of filters reads only the runs that pass it.
CREATE TABLE run_tags (
    run      BIGINT NOT NULL,
    tag      TEXT NOT NULL,
    workflow TEXT NOT NULL,
    status   TEXT NOT NULL,
    PRIMARY KEY (run, tag)
) WITHOUT ROWID;
CREATE INDEX tags_by_tag ON run_tags (tag, run);
CREATE INDEX tags_by_status ON run_tags (tag, status, run);
CREATE INDEX tags_by_workflow ON run_tags (tag, workflow, run);
CREATE INDEX tags_by_workflow_and_status ON run_tags (tag, workflow, status, run);

CREATE TABLE workflows (
    name    TEXT PRIMARY KEY,
    version INTEGER NOT NULL
);

CREATE TABLE workflow_versions (
    name       TEXT NOT NULL,
    version    INTEGER NOT NULL,
    record     TEXT NOT NULL,
    definition TEXT NOT NULL,
    properties TEXT NOT NULL,
    PRIMARY KEY (name, version)
);
