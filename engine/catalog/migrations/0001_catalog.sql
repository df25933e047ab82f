-- +goose Up
CREATE TABLE databases (
    name       TEXT PRIMARY KEY,
    definition TEXT NOT NULL
) STRICT, WITHOUT ROWID;

INSERT INTO databases VALUES ('default', '{"comment":"Default Hive database","owner":"public"}');

-- scope is empty for a lasting table. folder is the location in a form that can be compared.
CREATE TABLE tables (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    scope      TEXT NOT NULL,
    database   TEXT NOT NULL REFERENCES databases,
    name       TEXT NOT NULL,
    kind       TEXT NOT NULL,
    folder     TEXT NOT NULL,
    definition TEXT NOT NULL,
    UNIQUE (database, name, scope)
) STRICT;
CREATE INDEX tables_by_folder ON tables (folder);
CREATE INDEX tables_by_scope ON tables (scope);

-- The columns and formats that a table's partitions have, each stored once.
CREATE TABLE layouts (
    id         INTEGER PRIMARY KEY,
    table_id   INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,
    definition TEXT NOT NULL
) STRICT;
CREATE INDEX layouts_by_table ON layouts (table_id);

CREATE TABLE partitions (
    table_id  INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,
    name      TEXT NOT NULL,
    location  TEXT NOT NULL,
    folder    TEXT NOT NULL,
    layout_id INTEGER NOT NULL,
    created   INTEGER NOT NULL,
    PRIMARY KEY (table_id, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX partitions_by_folder ON partitions (folder);

-- The order in which partitions were added. A serial number is never used twice.
CREATE TABLE arrivals (
    serial   INTEGER PRIMARY KEY AUTOINCREMENT,
    table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,
    name     TEXT NOT NULL,
    UNIQUE (table_id, name)
) STRICT;
CREATE INDEX arrivals_by_table ON arrivals (table_id, serial);

-- File moves that are decided but may not all have happened.
CREATE TABLE intents (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    owner TEXT NOT NULL,
    step  TEXT NOT NULL,
    locks TEXT NOT NULL,
    moves BLOB NOT NULL
) STRICT;

CREATE TABLE journal (
    step      TEXT NOT NULL,
    statement INTEGER NOT NULL,
    data      BLOB,
    PRIMARY KEY (step, statement)
) STRICT;
