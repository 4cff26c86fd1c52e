-- The hash by which an agent knows the behaviour. A collector names these to a JVM that starts.
ALTER TABLE calls ADD COLUMN IF NOT EXISTS agent_key UInt64 DEFAULT 0;
