package generate

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
)

// describeResponse fills in the action's result, from the first successful
// response that has content.
func (d *document) describeResponse(op operation, action *registry.Action) error {
	if d.imported && !op.isCalternal() {
		d.outlineResponse(op, action)
		return nil
	}
	for status, response := range op.members["responses"].ForEach {
		if !strings.HasPrefix(status.Str, "2") {
			continue
		}
		response, err := d.refs.Follow(response)
		if err != nil {
			return err
		}
		action.ResponseEncoding = registry.EncodingEmpty
		if len(response.Get("content").Map()) == 0 || op.method == "HEAD" {
			continue
		}
		form, err := d.mediaOf(response)
		if err != nil {
			return fmt.Errorf("the response %w", err)
		}
		if action.ResponseEncoding = form.encoding; form.encoding != registry.EncodingJSON {
			action.OutputSchema = json.RawMessage(envelopeSchema(form.encoding))
			break
		}
		schemas := d.newBundle()
		finished, err := schemas.finish(schemas.inlineTop(form.schema))
		if err != nil {
			return err
		}
		action.OutputSchema = json.RawMessage(finished)
		break
	}
	if action.ResponseEncoding == "" {
		return errors.New("no successful response is declared")
	}
	return nil
}

// describeList fills in how the result is paged and shown as a table.
func (d *document) describeList(op operation, action *registry.Action) error {
	root := gjson.ParseBytes(action.OutputSchema)
	result := shapeOf(root, root)
	items := result.properties["items"]
	action.Paged = items.Exists() && result.properties["next_cursor"].Exists() && action.CursorField() != ""
	action.Linked = d.imported && !op.isCalternal() && !action.Paged &&
		action.Method == "GET" && !action.Mutates && action.ResponseEncoding == registry.EncodingJSON

	row := result
	if items.Exists() {
		row = shapeOf(root, items)
	}
	if row.kind() == registry.TypeArray {
		row = shapeOf(root, row.keywords["items"])
	}
	for _, column := range op.members["x-calternal-columns"].Array() {
		if first, _, _ := strings.Cut(column.Str, "."); !d.imported && !row.properties[first].Exists() {
			return fmt.Errorf("x-calternal-columns has %s, which is not a field of the result", column.Raw)
		}
		action.Columns = append(action.Columns, column.Str)
	}
	return nil
}
