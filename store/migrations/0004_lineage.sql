-- +goose Up

-- The regions of tables that statements read and wrote. Times are Unix nanoseconds.
CREATE TABLE touches (
    job       TEXT NOT NULL,
    statement TEXT NOT NULL, -- when it started and where; an attempt that resumes a script reports it again
    place     INTEGER NOT NULL,
    relation  TEXT NOT NULL,
    writes    BOOLEAN NOT NULL,
    stem      TEXT NOT NULL, -- what the names of the region's partitions have in common
    at        BIGINT NOT NULL,
    record    TEXT NOT NULL,
    PRIMARY KEY (job, statement, place)
);
CREATE INDEX touches_by_stem ON touches (relation, writes, stem, at);
CREATE INDEX touches_by_time ON touches (relation, writes, at);

-- Which workflows have read and written which tables.
CREATE TABLE links (
    relation TEXT NOT NULL,
    writes   BOOLEAN NOT NULL,
    workflow TEXT NOT NULL,
    PRIMARY KEY (relation, writes, workflow)
) WITHOUT ROWID;
CREATE INDEX links_by_workflow ON links (workflow, writes);

CREATE TABLE repairs (
    id     INTEGER PRIMARY KEY,
    owner  TEXT, -- the process that drives the repair; NULL once it has ended
    caller TEXT NOT NULL,
    record TEXT NOT NULL
);

CREATE TABLE repair_reruns (
    repair BIGINT NOT NULL,
    place  INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (repair, place)
);
