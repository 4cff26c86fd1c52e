-- Each `message` is an evertest.v1 message. Every table can take the same insert twice.

CREATE TABLE IF NOT EXISTS scenarios (
    service String,
    behaviour String,
    id String,
    method String,
    code String,
    version String,
    late Bool,
    bytes UInt32,
    message String CODEC(ZSTD),
    recorded_at DateTime DEFAULT now()
) ENGINE = ReplacingMergeTree ORDER BY (service, behaviour, id);

-- Cumulative within an agent's run, so the largest is the latest.
CREATE TABLE IF NOT EXISTS calls (
    service String,
    behaviour String,
    code String,
    run String,
    calls UInt64,
    counted_at DateTime DEFAULT now()
) ENGINE = ReplacingMergeTree(calls) ORDER BY (service, behaviour, code, run);

CREATE TABLE IF NOT EXISTS runs (
    service String,
    run String,
    version String,
    sequence UInt64,
    message String,
    heard_at DateTime DEFAULT now()
) ENGINE = ReplacingMergeTree(sequence) ORDER BY (service, run);

-- Rows count only once `baselines` names their baseline, so a suite that breaks off replaces nothing.
CREATE TABLE IF NOT EXISTS baseline_behaviours (
    service String,
    baseline String,
    behaviour String,
    code String,
    test String,
    message String CODEC(ZSTD)
) ENGINE = ReplacingMergeTree PARTITION BY baseline ORDER BY (service, behaviour, code, test);

CREATE TABLE IF NOT EXISTS baselines (
    service String,
    baseline String,
    tests UInt64,
    finished_at DateTime64(6) DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(finished_at) ORDER BY service;

CREATE TABLE IF NOT EXISTS analyses (
    service String,
    behaviour String,
    message String CODEC(ZSTD),
    analyzed_at DateTime64(6) DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(analyzed_at) ORDER BY (service, behaviour);

CREATE TABLE IF NOT EXISTS dismissals (
    service String,
    behaviour String,
    dismissed Bool,
    changed_at DateTime64(6) DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(changed_at) ORDER BY (service, behaviour);
