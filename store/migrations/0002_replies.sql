-- What a model answered, by the SHA-256 of the server's address and the request.
CREATE TABLE IF NOT EXISTS replies (
    service String,
    request String,
    method LowCardinality(String),
    text String CODEC(ZSTD),
    stored_at Int64
) ENGINE = ReplacingMergeTree(stored_at) ORDER BY (service, request) SETTINGS index_granularity = 256;
