-- uid is what other programs know a Task by, and kept holds the iCalendar text
-- that came with it and that no other column models. repeat is JSON, or NULL.
-- next is the ID of the Task that finishing this one brought.
ALTER TABLE tasks ADD COLUMN uid TEXT NOT NULL DEFAULT '';
ALTER TABLE tasks ADD COLUMN kept TEXT NOT NULL DEFAULT '';
ALTER TABLE tasks ADD COLUMN repeat TEXT;
ALTER TABLE tasks ADD COLUMN next TEXT NOT NULL DEFAULT '';
UPDATE tasks SET uid = id || '@calternal';
CREATE UNIQUE INDEX tasks_by_uid ON tasks (user, uid);
