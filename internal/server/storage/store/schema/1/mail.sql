-- An IMAP account. The password must be sent to its server, so it cannot be a
-- hash. ca is PEM, or empty for the system's authorities.
CREATE TABLE mail_accounts (
	key        INTEGER PRIMARY KEY,
	id         TEXT NOT NULL UNIQUE,
	user       INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
	name       TEXT NOT NULL,
	host       TEXT NOT NULL,
	port       INTEGER NOT NULL,
	security   TEXT NOT NULL,
	username   TEXT NOT NULL,
	password   TEXT NOT NULL,
	ca         TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	UNIQUE (user, name)
);
