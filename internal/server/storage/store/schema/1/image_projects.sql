-- A project's own copy of an image. data comes last, so that a list stops
-- reading before it.
CREATE TABLE image_assets (
	key        INTEGER PRIMARY KEY,
	id         TEXT NOT NULL UNIQUE,
	project    INTEGER NOT NULL REFERENCES office_resources ON DELETE CASCADE,
	name       TEXT NOT NULL,
	media_type TEXT NOT NULL,
	width      INTEGER NOT NULL,
	height     INTEGER NOT NULL,
	size       INTEGER NOT NULL,
	sha256     TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	data       BLOB NOT NULL
);
CREATE INDEX image_assets_by_project ON image_assets (project);

CREATE TABLE image_revisions (
	project    INTEGER NOT NULL REFERENCES office_resources ON DELETE CASCADE,
	revision   INTEGER NOT NULL,
	message    TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	document   TEXT NOT NULL,
	PRIMARY KEY (project, revision)
);
