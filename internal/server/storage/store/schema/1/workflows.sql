-- One run of a workflow. steps holds them as they were when it began, in the
-- order of running, each with its outcome. starter is the ID of the credential
-- that began it, and is empty for --local. The next step waits until due_at.
CREATE TABLE workflow_runs (
	key         INTEGER PRIMARY KEY,
	id          TEXT NOT NULL UNIQUE,
	workflow    INTEGER NOT NULL REFERENCES office_resources ON DELETE CASCADE,
	version     INTEGER NOT NULL,
	starter     TEXT NOT NULL,
	agent       TEXT NOT NULL,
	status      TEXT NOT NULL,
	size        INTEGER NOT NULL,
	started_at  DATETIME NOT NULL,
	due_at      DATETIME NOT NULL,
	finished_at DATETIME,
	steps       TEXT NOT NULL
);
CREATE INDEX workflow_runs_by_workflow ON workflow_runs (workflow);
