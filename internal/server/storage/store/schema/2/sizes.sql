-- A client asks whether its Home has any content of a large file's size, before it
-- spends the time to hash that file.
CREATE INDEX large_items_by_size ON items (size, user) WHERE size > 1048576;
CREATE INDEX large_revisions_by_size ON revisions (size) WHERE size > 1048576;
