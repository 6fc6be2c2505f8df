-- token is NULL once it has been revoked. The agent keeps its grants, and
-- rotating gives it a new one. AUTOINCREMENT: no agent inherits another's key.
CREATE TABLE agents (
	key        INTEGER PRIMARY KEY AUTOINCREMENT,
	id         TEXT NOT NULL UNIQUE,
	user       INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	name       TEXT NOT NULL COLLATE NOCASE,
	token      TEXT UNIQUE REFERENCES tokens (id) ON DELETE SET NULL,
	created_at DATETIME NOT NULL,
	UNIQUE (user, name)
);

-- kind is a family's name, and resource an ID within it.
CREATE TABLE agent_grants (
	agent    INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
	kind     TEXT NOT NULL,
	resource TEXT NOT NULL,
	role     TEXT NOT NULL,
	PRIMARY KEY (agent, kind, resource)
) WITHOUT ROWID;
CREATE INDEX agent_grants_by_resource ON agent_grants (resource);

-- A Space grants each of its resources to each of its agents.
CREATE TABLE spaces (
	key        INTEGER PRIMARY KEY,
	id         TEXT NOT NULL UNIQUE,
	user       INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	name       TEXT NOT NULL COLLATE NOCASE,
	created_at DATETIME NOT NULL,
	UNIQUE (user, name)
);

CREATE TABLE space_resources (
	space    INTEGER NOT NULL REFERENCES spaces ON DELETE CASCADE,
	kind     TEXT NOT NULL,
	resource TEXT NOT NULL,
	PRIMARY KEY (space, kind, resource)
) WITHOUT ROWID;
CREATE INDEX space_resources_by_resource ON space_resources (resource);

CREATE TABLE space_agents (
	agent INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
	space INTEGER NOT NULL REFERENCES spaces ON DELETE CASCADE,
	role  TEXT NOT NULL,
	PRIMARY KEY (agent, space)
) WITHOUT ROWID;

-- Every way in which an agent reaches a resource. space is '' for a direct grant.
CREATE VIEW agent_access AS
	SELECT agent, kind, resource, role, '' AS space FROM agent_grants
	UNION ALL
	SELECT m.agent, r.kind, r.resource, m.role, s.id FROM space_agents m JOIN spaces s ON s.key = m.space JOIN space_resources r ON r.space = m.space;

-- user is whom the agent answers there, and so who approves its calls.
CREATE TABLE conversations (
	id         TEXT PRIMARY KEY,
	agent      INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
	user       INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	public     INTEGER NOT NULL,
	created_at DATETIME NOT NULL
) WITHOUT ROWID;
CREATE INDEX conversations_by_agent ON conversations (agent, id);

-- An App that was never used has no row.
CREATE TABLE apps (
	user     INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	kind     TEXT NOT NULL,
	state    TEXT NOT NULL,
	creation INTEGER NOT NULL DEFAULT 1,
	PRIMARY KEY (user, kind)
) WITHOUT ROWID;
