-- The body_terms of documents and of retired may now be a compressed BLOB, which the
-- function unpack_terms turns back into text. So the index reads them through a view.
CREATE VIEW document_terms AS SELECT doc, title_terms, unpack_terms(body_terms) AS body_terms, marks FROM documents;

DROP TABLE search_index;
CREATE VIRTUAL TABLE search_index USING fts5 (title_terms, body_terms, marks,
	content = document_terms, content_rowid = doc, columnsize = 0, tokenize = "ascii tokenchars '_'");
INSERT INTO search_index (search_index, rank) VALUES ('secure-delete', 1);
INSERT INTO search_index (search_index, rank) VALUES ('usermerge', 2);
-- The default no longer fits in a page of the database beside its seal.
INSERT INTO search_index (search_index, rank) VALUES ('pgsz', 4000);
-- A pack of Notes then becomes one segment, and not several that must be merged.
INSERT INTO search_index (search_index, rank) VALUES ('hashsize', 8388608);
INSERT INTO search_index (search_index) VALUES ('rebuild');
DELETE FROM retired;
UPDATE indexed SET doc = max(doc, (SELECT coalesce(max(doc), 0) FROM documents)), unscrubbed = 0;
