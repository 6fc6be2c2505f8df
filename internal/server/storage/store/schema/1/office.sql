-- A board, doc, workbook or any other Office resource. kind is its family.
-- charged is what its family keeps for it in tables of its own.
CREATE TABLE office_resources (
	key        INTEGER PRIMARY KEY,
	id         TEXT NOT NULL UNIQUE,
	user       INTEGER NOT NULL REFERENCES users,
	kind       TEXT NOT NULL,
	name       TEXT NOT NULL,
	archived   INTEGER NOT NULL DEFAULT 0,
	version    INTEGER NOT NULL DEFAULT 1,
	size       INTEGER NOT NULL,
	charged    INTEGER NOT NULL DEFAULT 0,
	created_at DATETIME NOT NULL,
	updated_at DATETIME NOT NULL
);
CREATE INDEX office_resources_by_kind ON office_resources (user, kind, archived);

-- Apart from its resource, so that a list or a rename never touches it.
CREATE TABLE office_contents (
	resource INTEGER PRIMARY KEY REFERENCES office_resources ON DELETE CASCADE,
	content  BLOB NOT NULL
);

-- content comes last, so that a list stops reading before it.
CREATE TABLE office_versions (
	key        INTEGER PRIMARY KEY,
	id         TEXT NOT NULL UNIQUE,
	resource   INTEGER NOT NULL REFERENCES office_resources ON DELETE CASCADE,
	label      TEXT NOT NULL,
	version    INTEGER NOT NULL,
	size       INTEGER NOT NULL,
	created_at DATETIME NOT NULL,
	content    BLOB NOT NULL
);
CREATE INDEX office_versions_by_resource ON office_versions (resource);

CREATE TRIGGER usage_office_added AFTER INSERT ON office_resources BEGIN
	UPDATE usage SET used = used + new.size WHERE user = new.user;
END;

CREATE TRIGGER usage_office_changed AFTER UPDATE OF size, charged ON office_resources BEGIN
	UPDATE usage SET used = used + new.size + new.charged - old.size - old.charged WHERE user = new.user;
END;

CREATE TRIGGER usage_office_version_added AFTER INSERT ON office_versions BEGIN
	UPDATE usage SET used = used + new.size WHERE user = (SELECT user FROM office_resources WHERE key = new.resource);
END;

CREATE TRIGGER usage_office_deleted BEFORE DELETE ON office_resources BEGIN
	UPDATE usage SET used = used - old.size - old.charged - (SELECT coalesce(sum(size), 0) FROM office_versions WHERE resource = old.key)
	WHERE user = old.user;
END;
