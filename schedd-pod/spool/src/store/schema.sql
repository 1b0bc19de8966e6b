-- Deleting one of these deletes all that describes it.
CREATE TABLE contents (
    id INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    -- What its saved_files count for in the quota.
    entry_bytes INTEGER NOT NULL,
    -- NULL: in the file files/ID.
    data BLOB
) STRICT;

-- It is whole, and its hash has been checked, once its content has `size` bytes.
CREATE TABLE uploads (
    id INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
    namespace TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    size INTEGER NOT NULL,
    is_sealed INTEGER NOT NULL DEFAULT 0,
    -- Unix seconds. It also stays while it is in `uses` or is one of `members`.
    kept_until INTEGER NOT NULL,
    -- A batch that used it is gone, and nobody has asked for it since. It gives way to new files.
    is_spent INTEGER NOT NULL DEFAULT 0,
    UNIQUE (namespace, sha256)
) STRICT;
CREATE INDEX uploads_by_age ON uploads (kept_until);
CREATE INDEX spent_uploads ON uploads (namespace) WHERE is_spent;

-- The files of each sealed Listing.
CREATE TABLE members (
    listing INTEGER NOT NULL REFERENCES uploads ON DELETE CASCADE,
    upload INTEGER NOT NULL,
    PRIMARY KEY (listing, upload)
) STRICT, WITHOUT ROWID;
CREATE INDEX members_by_upload ON members (upload);

-- Every Listing that a batch has named. It may not have arrived.
CREATE TABLE uses (
    cluster INTEGER NOT NULL,
    namespace TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (cluster, sha256)
) STRICT, WITHOUT ROWID;
CREATE INDEX uses_by_upload ON uses (namespace, sha256);

-- One attempt's outputs, or its checkpoint.
CREATE TABLE saves (
    id INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
    cluster INTEGER NOT NULL,
    -- A Saved.
    kind INTEGER NOT NULL,
    job INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    is_restored INTEGER NOT NULL DEFAULT 0,
    UNIQUE (cluster, kind, job, attempt)
) STRICT;

CREATE TABLE saved_files (
    save INTEGER NOT NULL REFERENCES saves ON DELETE CASCADE,
    path TEXT NOT NULL,
    -- Where it begins in the save's content.
    start INTEGER NOT NULL,
    size INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    is_executable INTEGER NOT NULL,
    is_folder INTEGER NOT NULL,
    is_remapped INTEGER NOT NULL,
    PRIMARY KEY (save, path)
) STRICT, WITHOUT ROWID;
