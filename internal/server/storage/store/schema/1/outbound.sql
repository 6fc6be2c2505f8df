-- A range in CIDR form, or a host name, that the server may connect to although
-- it is not public.
CREATE TABLE outbound_allowances (
	address    TEXT PRIMARY KEY,
	created_at DATETIME NOT NULL
) WITHOUT ROWID;
