-- Each `message` is an evertest.v1 message. Every table can take the same insert twice.
-- A time that is an Int64 counts seconds from 1970. What was acknowledged to someone is synced to disk.
-- Tables that are read by id have small granules, so that a page of rows costs little.

CREATE TABLE IF NOT EXISTS scenarios (
    service String,
    behaviour String,
    id String,
    method LowCardinality(String),
    code String,
    version LowCardinality(String),
    late Bool,
    bytes UInt32,
    message String CODEC(ZSTD),
    recorded_at Int64
) ENGINE = ReplacingMergeTree ORDER BY (service, behaviour, id)
SETTINGS index_granularity = 256, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- Cumulative within an agent's run, so the largest is the latest.
CREATE TABLE IF NOT EXISTS calls (
    service String,
    behaviour String,
    code String,
    run String,
    method LowCardinality(String),
    calls UInt64,
    counted_at Int64
) ENGINE = ReplacingMergeTree(calls) ORDER BY (service, behaviour, code, run)
SETTINGS index_granularity = 1024, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS runs (
    service String,
    run String,
    version String,
    host String,
    sequence UInt64,
    message String,
    heard_at Int64
) ENGINE = ReplacingMergeTree(sequence) ORDER BY (service, run);

-- Pieces of jars and of suites' runs, by their SHA-256.
CREATE TABLE IF NOT EXISTS chunks (
    service String,
    id String,
    content String CODEC(ZSTD),
    stored_at Int64
) ENGINE = ReplacingMergeTree(stored_at) ORDER BY (service, id)
SETTINGS index_granularity = 1, merge_max_block_size = 8, fsync_after_insert = 1, fsync_part_directory = 1,
    min_rows_to_fsync_after_merge = 1;

-- Written after its chunks, so a suite or an upload that breaks off replaces nothing.
CREATE TABLE IF NOT EXISTS baselines (
    service String,
    message String CODEC(ZSTD),
    finished_at DateTime64(6) DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(finished_at) ORDER BY service
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- The columns before `message` repeat what queries need of it.
CREATE TABLE IF NOT EXISTS analyses (
    service String,
    behaviour String,
    method LowCardinality(String),
    context String,
    verdict Int32,
    has_test Bool,
    root_cause String,
    depth UInt32,
    branches Array(UInt64),
    untested Array(UInt64),
    message String CODEC(ZSTD),
    analyzed_at DateTime64(6) DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(analyzed_at) ORDER BY (service, behaviour) SETTINGS index_granularity = 256;

-- The files that analyses refer to, as they were in that `code`.
CREATE TABLE IF NOT EXISTS sources (
    service String,
    file String,
    code String,
    text String CODEC(ZSTD),
    stored_at DateTime64(6) DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(stored_at) ORDER BY (service, file) SETTINGS index_granularity = 16;

-- Why an analyzer cannot work on a service. Empty once it can.
CREATE TABLE IF NOT EXISTS troubles (
    service String,
    trouble String,
    noted_at DateTime64(6) DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(noted_at) ORDER BY service;

CREATE TABLE IF NOT EXISTS dismissals (
    service String,
    behaviour String,
    dismissed Bool,
    changed_at DateTime64(6) DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(changed_at) ORDER BY (service, behaviour)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- Who changed what. The live rules are the latest `set` or `unset` of each scope and key.
CREATE TABLE IF NOT EXISTS changes (
    service String,
    who String,
    action String,
    scope String,
    key String,
    value String,
    changed_at DateTime64(6) DEFAULT now64(6)
) ENGINE = ReplacingMergeTree ORDER BY (service, changed_at, action, scope, key)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- An insert names its service, week and edition as its token, so of two at once only the first is kept.
-- Only `erase` makes a later edition.
CREATE TABLE IF NOT EXISTS bundles (
    service String,
    week String,
    edition UInt32,
    cut_at Int64,
    findings UInt64,
    tests UInt64,
    added UInt64,
    changed UInt64,
    retired UInt64,
    message String CODEC(ZSTD),
    archive String
) ENGINE = ReplacingMergeTree(edition) ORDER BY (service, week)
SETTINGS index_granularity = 1, non_replicated_deduplication_window = 10000, fsync_after_insert = 1,
    fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
