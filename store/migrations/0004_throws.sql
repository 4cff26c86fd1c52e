-- Whether the call ended in an exception, so that it is analyzed first. It is false in rows from before this column.
ALTER TABLE scenarios ADD COLUMN IF NOT EXISTS threw Bool;
