package output

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/itchyny/gojq"
	"github.com/tidwall/pretty"

	"github.com/calternal/calternal/internal/failure"
)

// json prints doc, which is valid, on one line, or indented on a terminal.
func (w page) json(doc []byte) error {
	doc = bytes.TrimSpace(doc)
	if w.terminal {
		var indented bytes.Buffer
		if err := json.Indent(&indented, doc, "", "  "); err != nil {
			return fmt.Errorf("cannot format the result: %w", err)
		}
		doc = indented.Bytes()
	} else {
		doc = pretty.Ugly(doc)
	}
	if !slices.ContainsFunc(doc, func(c byte) bool { return c > '~' }) {
		_, _ = w.out.Write(doc)
		w.line()
		return nil
	}
	// Valid JSON has these characters only inside strings, where an escape
	// means the same.
	text, done := string(doc), 0
	for i, r := range text {
		if r != '\n' && isControl(r) {
			_, _ = fmt.Fprintf(w.out, `%s\u%04x`, validText(text[done:i]), r)
			done = i + len(string(r))
		}
	}
	w.line(validText(text[done:]))
	return nil
}

// compileFilter gives the filter no environment, modules or further input. Its
// variables name the server-sent event that it is given.
func compileFilter(expression string) (*gojq.Code, error) {
	const hint = "--jq takes a jq expression, such as '.items[].id'"
	query, err := gojq.Parse(expression)
	var code *gojq.Code
	if err == nil {
		code, err = gojq.Compile(query, gojq.WithVariables([]string{"$event", "$id"}))
	}
	if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
		return nil, failure.New(failure.Usage, "invalid --jq at byte %d: %w", syntax.Offset, err).WithHint(hint)
	}
	if err != nil {
		return nil, failure.New(failure.Usage, "invalid --jq: %w", err).WithHint(hint)
	}
	return code, nil
}

// filtered prints each value that filter yields: strings bare, the rest as JSON.
func (w page) filtered(ctx context.Context, filter *gojq.Code, doc []byte, event, id string) error {
	decoder := json.NewDecoder(bytes.NewReader(doc))
	decoder.UseNumber()
	var input any
	if err := decoder.Decode(&input); err != nil {
		return fmt.Errorf("cannot read the result: %w", err)
	}
	values := filter.RunWithContext(ctx, input, event, id)
	for value, more := values.Next(); more; value, more = values.Next() {
		switch value := value.(type) {
		case error:
			return filterFailure(value)
		case string:
			if w.terminal {
				value = Clean(value)
			}
			w.line(value)
		default:
			encoded, err := gojq.Marshal(value)
			if err == nil {
				err = w.json(encoded)
			}
			if err != nil {
				return err
			}
		}
		// An endless filter must end when its reader has gone.
		if _, err := w.out.Write(nil); err != nil {
			return err
		}
	}
	return nil
}

func filterFailure(err error) error {
	if halt, ok := errors.AsType[*gojq.HaltError](err); ok && halt.ExitCode() == 0 {
		return nil
	}
	if errors.Is(err, context.Canceled) {
		return err
	}
	return failure.New(failure.Failed, "--jq failed: %w", err).
		WithHint("only the filter failed: the command itself succeeded, so do not repeat a write")
}
