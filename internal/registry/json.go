package registry

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/textfile"
)

const (
	// Version is the newest format of the contract files that this build reads. Only the
	// registry of another service needs version 2, so every other file is written as
	// version 1, which older builds read.
	Version = 2

	maxContract = 256 << 20
)

// ReadContract reads a registry or a declaration file in any encoding that editors
// use, and checks that it is JSON of a version from 1 to newest.
func ReadContract(name string, r io.Reader, newest int) ([]byte, error) {
	text, err := textfile.Read(r, maxContract)
	if err == nil {
		err = CheckJSON(text)
	}
	if err != nil {
		return nil, unreadable(name, err)
	}
	switch version := gjson.GetBytes(text, "version"); {
	case version.Num > float64(newest):
		return nil, failure.New(failure.Failed, "%s has version %s, and this calternal reads version %d", name, version.Raw, newest).
			WithHint("upgrade calternal")
	case version.Num != 1 && version.Num != float64(newest):
		return nil, unreadable(name, errors.New(`it needs "version": 1`))
	}
	return text, nil
}

func unreadable(name string, cause error) error {
	return failure.New(failure.Failed, "%s is damaged, or is another kind of file: %w", name, cause).
		WithHint("correct it, or use a fresh copy")
}

// WellFormed is json.Valid at several times its speed. Unlike CheckJSON, it lets
// a key repeat and a string hold any bytes.
func WellFormed(data []byte) bool {
	return jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// CheckJSON refuses anything but one strict JSON value. Its error gives the line and
// column, and reveals at most one character or escape of a value.
func CheckJSON(data []byte) error {
	if jsontext.Value(data).IsValid() {
		return nil
	}
	return DecodeStrict(data, new(jsontext.Value))
}

// DecodeStrict unmarshals data, and refuses a key that is unknown or repeated.
// Its errors give the line and column.
func DecodeStrict(data []byte, into any) error {
	err := jsonv2.Unmarshal(data, into, jsonv2.RejectUnknownMembers(true))
	var offset int64
	var cause string
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, cause = syntax.ByteOffset, syntax.Err.Error()
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			cause = fmt.Sprintf("the key %s is repeated", quote(syntax.JSONPointer.LastToken()))
		case errors.Is(err, io.ErrUnexpectedEOF):
			offset, cause = int64(len(data)), "it ends too soon"
		}
	} else if semantic, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
		offset, cause = semantic.ByteOffset, fmt.Sprintf("the value at %q has the wrong type", semantic.JSONPointer)
		if errors.Is(err, jsonv2.ErrUnknownName) {
			cause = fmt.Sprintf("unknown key %s in %q", quote(semantic.JSONPointer.LastToken()), semantic.JSONPointer.Parent())
		}
	} else {
		return err
	}
	before := data[:min(offset, int64(len(data)))]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return fmt.Errorf("line %d, column %d: %s", bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(line)+1, cause)
}

// Marshal is compact JSON without the HTML escaping that would alter a user's text.
func Marshal(value any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
