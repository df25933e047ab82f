-- +goose Up

-- These tables sum up the history as it is written, so that reading them costs the same however long it is.

-- The workflows that have not succeeded since a run of theirs failed, each with its newest such run.
CREATE TABLE failing (
    workflow TEXT PRIMARY KEY,
    run      BIGINT NOT NULL
) WITHOUT ROWID;
CREATE INDEX failing_by_run ON failing (run);

-- Each statement of each step, as it last ran.
CREATE TABLE statement_trends (
    workflow   TEXT NOT NULL,
    step       TEXT NOT NULL,
    place      INTEGER NOT NULL,
    run        BIGINT NOT NULL,
    seen       BIGINT NOT NULL, -- Unix milliseconds
    violations INTEGER NOT NULL,
    millis     DOUBLE PRECISION NOT NULL,
    slowdown   DOUBLE PRECISION NOT NULL,
    record     TEXT NOT NULL,
    PRIMARY KEY (workflow, step, place)
);
CREATE INDEX trends_by_violation ON statement_trends (seen) WHERE violations > 0;
CREATE INDEX trends_by_millis ON statement_trends (millis, seen) WHERE millis > 0;
CREATE INDEX trends_by_slowdown ON statement_trends (slowdown, seen) WHERE slowdown > 0;

CREATE TABLE plan_days (
    workflow   TEXT NOT NULL, -- empty for all of them together
    day        BIGINT NOT NULL, -- Unix milliseconds of its midnight in UTC
    plan       TEXT NOT NULL,
    statements BIGINT NOT NULL,
    millis     DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (workflow, day, plan)
) WITHOUT ROWID;
