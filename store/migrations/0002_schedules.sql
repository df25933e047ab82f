-- +goose Up

-- Times are Unix milliseconds.

-- Coordinators, bundles and the schedules of workflows.
CREATE TABLE schedules (
    seq      INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    name     TEXT NOT NULL,
    kind     TEXT NOT NULL,
    status   TEXT NOT NULL,
    live     BOOLEAN NOT NULL, -- a server has work to do for it
    bundle   TEXT NOT NULL,
    username TEXT NOT NULL,
    created  BIGINT NOT NULL,
    record   TEXT NOT NULL
);
CREATE INDEX schedules_by_name ON schedules (name, seq);
CREATE INDEX schedules_by_bundle ON schedules (bundle, seq);

CREATE TABLE schedule_versions (
    schedule TEXT NOT NULL,
    version  INTEGER NOT NULL,
    body     TEXT NOT NULL,
    PRIMARY KEY (schedule, version)
);

CREATE TABLE occurrences (
    schedule TEXT NOT NULL,
    number   INTEGER NOT NULL,
    nominal  BIGINT NOT NULL,
    status   TEXT NOT NULL,
    ended    BOOLEAN NOT NULL,
    record   TEXT NOT NULL,
    PRIMARY KEY (schedule, number)
);
CREATE INDEX occurrences_by_time ON occurrences (schedule, nominal, number);
CREATE INDEX occurrences_by_status ON occurrences (schedule, status, nominal, number);
CREATE INDEX occurrences_open ON occurrences (schedule) WHERE NOT ended;

CREATE TABLE slas (
    id      TEXT PRIMARY KEY,
    parent  TEXT NOT NULL,
    name    TEXT NOT NULL,
    status  TEXT NOT NULL,
    nominal BIGINT NOT NULL,
    due     BIGINT, -- when to judge it again
    record  TEXT NOT NULL
);
CREATE INDEX slas_by_parent ON slas (parent, nominal);
CREATE INDEX slas_by_name ON slas (name, nominal);
CREATE INDEX slas_by_name_and_status ON slas (name, status, nominal);
CREATE INDEX slas_by_status ON slas (status, nominal);
CREATE INDEX slas_by_time ON slas (nominal);
CREATE INDEX slas_by_due ON slas (due) WHERE due IS NOT NULL;

-- The SLA alerts that have yet to be sent.
CREATE TABLE alerts (
    seq    INTEGER PRIMARY KEY,
    due    BIGINT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX alerts_by_due ON alerts (due);

-- Requests to turn the SLA alerts of a run, or of a schedule's occurrences, off or on. The latest that fits counts.
CREATE TABLE alert_switches (
    seq    INTEGER PRIMARY KEY,
    job    TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX alert_switches_by_job ON alert_switches (job, seq);
