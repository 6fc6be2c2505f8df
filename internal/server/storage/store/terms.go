package store

import (
	"encoding/binary"

	"github.com/ncruces/go-sqlite3"

	"github.com/calternal/calternal/internal/format/delta"
)

const (
	// minPacked is the length from which terms are worth compressing.
	minPacked = 512
	// maxTerms is more than the terms of the longest text that is indexed.
	maxTerms = 32 << 20
)

// PackTerms returns the value of documents.body_terms for some terms. They are about as
// long as their text, and would otherwise take more room than the Notes themselves.
func PackTerms(terms string) any {
	if len(terms) < minPacked {
		return terms
	}
	return delta.Compress(binary.AppendUvarint(nil, uint64(len(terms))), []byte(terms))
}

// unpackTerms is the SQL function unpack_terms(body_terms), which reverses PackTerms.
func unpackTerms(result sqlite3.Context, arg ...sqlite3.Value) {
	if terms, ok := termsOf(arg[0]); ok {
		result.ResultRawText(terms)
	} else {
		result.ResultError(sqlite3.CORRUPT)
	}
}

func termsOf(value sqlite3.Value) (terms []byte, ok bool) {
	if value.Type() != sqlite3.BLOB {
		return value.RawText(), true
	}
	packed := value.RawBlob()
	size, n := binary.Uvarint(packed)
	terms, err := delta.Decompress(packed[max(n, 0):], int(min(size, maxTerms)))
	return terms, err == nil
}

func registerTerms(db *sqlite3.Conn) error {
	return db.CreateFunction("unpack_terms", 1, sqlite3.DETERMINISTIC|sqlite3.INNOCUOUS, unpackTerms)
}
