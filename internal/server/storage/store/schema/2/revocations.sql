-- When an agent last lost a grant or a role. The gateway replays no result from
-- before then without checking it again.
ALTER TABLE agents ADD COLUMN last_revocation DATETIME;

-- Format 1 kept these times among the idempotency records.
UPDATE agents SET last_revocation = (SELECT r.saved_at FROM idempotency r WHERE r.scope = 'narrowed' AND r.key = agents.id);
DELETE FROM idempotency WHERE scope = 'narrowed';
