-- Format 1. BLOBs other than output are messages of queue.proto, and states, outcomes and streams
-- are the numbers of its enums. Times are Unix milliseconds.

CREATE TABLE batches (
    cluster    INTEGER PRIMARY KEY AUTOINCREMENT,
    uid        TEXT NOT NULL UNIQUE,
    namespace  TEXT NOT NULL,
    name       TEXT NOT NULL,
    total      INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    template   BLOB NOT NULL,
    items      BLOB NOT NULL
) STRICT;

-- Apart from `batches`, because nearly every commit rewrites a row here.
CREATE TABLE progress (
    cluster       INTEGER PRIMARY KEY,
    materialized  INTEGER NOT NULL,
    succeeded     INTEGER NOT NULL,
    failed        INTEGER NOT NULL,
    first_failure TEXT NOT NULL,
    -- The runtimes of the jobs that succeeded.
    timed         INTEGER NOT NULL,
    mean          REAL NOT NULL,
    squares       REAL NOT NULL,
    longest       REAL NOT NULL
) STRICT;

-- The rows cover the indexes below `materialized`, each `span` of them.
CREATE TABLE jobs (
    cluster  INTEGER NOT NULL,
    job      INTEGER NOT NULL,
    span     INTEGER NOT NULL,
    state    INTEGER NOT NULL,
    starts   INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    detail   TEXT NOT NULL,
    PRIMARY KEY (cluster, job)
) STRICT, WITHOUT ROWID;

-- So that starting up does not read the history.
CREATE INDEX unfinished_jobs ON jobs (cluster, job) WHERE state < 3;

CREATE TABLE attempts (
    cluster    INTEGER NOT NULL,
    job        INTEGER NOT NULL,
    attempt    INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    claim      TEXT NOT NULL,
    node       TEXT NOT NULL,
    started    INTEGER NOT NULL,
    ended      INTEGER,
    outcome    INTEGER,
    exit_code  INTEGER,
    PRIMARY KEY (cluster, job, attempt)
) STRICT, WITHOUT ROWID;

CREATE TABLE output (
    cluster  INTEGER NOT NULL,
    job      INTEGER NOT NULL,
    attempt  INTEGER NOT NULL,
    stream   INTEGER NOT NULL,
    position INTEGER NOT NULL,
    data     BLOB NOT NULL,
    UNIQUE (cluster, job, attempt, stream, position)
) STRICT;

-- Deleted batches whose rows are still being removed.
CREATE TABLE purges (cluster INTEGER PRIMARY KEY) STRICT;
