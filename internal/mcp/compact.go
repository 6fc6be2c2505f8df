package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/rawjson"
	"github.com/calternal/calternal/internal/registry"
)

// The tools of the compact mode. Reads and writes are apart, so that a client
// can allow the one and ask about the other.
const (
	toolSearch  = "search_actions"
	toolExplain = "explain_action"
	toolRead    = "run_read_action"
	toolWrite   = "run_write_action"
)

const searchPage = 20

func (c *caller) compactTools() []*sdk.Tool {
	const name = `"action":{"type":"string","description":"A name from ` + toolSearch + `"}`
	const input = `"input":{"type":"object","properties":{},"additionalProperties":true,` +
		`"description":"As ` + toolExplain + ` describes it: {path, query, headers, body}"}`
	tool := func(name, description, properties, required string) *sdk.Tool {
		return &sdk.Tool{
			Name: name, Description: description, Annotations: annotations(name == toolWrite),
			InputSchema: json.RawMessage(`{"type":"object","properties":{` + properties + `},` + required + `"additionalProperties":false}`),
		}
	}
	const named = `"required":["action"],`
	tools := []*sdk.Tool{
		tool(toolSearch, "Find actions by keywords, best first. Without arguments it also lists the areas.",
			`"query":{"type":"string","description":"Keywords, such as: create note"},"area":{"type":"string"},`+
				`"offset":{"type":"integer","minimum":0,"description":"The next_offset of the page before"}`, ""),
		tool(toolExplain, "Show an action's input and output schemas, and an example. Read it before you run the action.", name, named),
		tool(toolRead, "Run an action that changes nothing.", name+","+input, named),
	}
	if c.writes() {
		tools = append(tools, tool(toolWrite, "Run an action that changes data.", name+","+input, named))
	}
	return tools
}

func (c *caller) callCompact(ctx context.Context, name string, arguments json.RawMessage) (*sdk.CallToolResult, error) {
	switch name {
	case toolSearch:
		return c.search(ctx, arguments)
	case toolExplain, toolRead, toolWrite:
	default:
		return nil, failure.New(failure.Usage, "unknown tool %.96q", name).WithHint("find an action with %s, and give its name to a run tool", toolSearch)
	}
	var call struct {
		Action string          `json:"action"`
		Input  json.RawMessage `json:"input"`
	}
	if err := decodeArguments(arguments, &call); err != nil {
		return nil, err
	}
	if call.Action == "" {
		return nil, failure.New(failure.InvalidInput, "missing action").WithHint("give a name from %s", toolSearch)
	}
	tool, err := c.find(ctx, call.Action)
	switch {
	case err != nil:
		return nil, err
	case name == toolExplain:
		return explain(tool)
	case name != runTool(tool):
		return nil, failure.New(failure.Usage, "%s is run with %s", tool.Name, runTool(tool))
	}
	return c.run(ctx, tool, call.Input)
}

func decodeArguments(arguments json.RawMessage, into any) error {
	if len(arguments) == 0 {
		return nil
	}
	if err := registry.DecodeStrict(arguments, into); err != nil {
		return failure.New(failure.InvalidInput, "the arguments are not valid: %w", err)
	}
	return nil
}

func runTool(tool *Tool) string {
	if tool.Action.Mutates {
		return toolWrite
	}
	return toolRead
}

func actionSummary(tool *Tool, description string) rawjson.Object {
	var o rawjson.Object
	o.Add("action", rawjson.Quote(tool.Name))
	o.Add("area", rawjson.Quote(tool.Action.Area))
	o.Add("description", rawjson.Quote(description))
	o.Add("run_with", rawjson.Quote(runTool(tool)))
	return o
}

func explain(tool *Tool) (*sdk.CallToolResult, error) {
	example, err := json.Marshal(tool.Action.Example)
	if err != nil {
		return nil, err
	}
	o := actionSummary(tool, tool.Description)
	o.Add("input_schema", string(inputWithBudget(tool)))
	o.Add("example", string(example))
	if tool.OutputSchema != nil && len(tool.OutputSchema) < DefaultMaxBytes/2 {
		o.Add("output_schema", string(tool.OutputSchema))
	}
	return toolResult(o.String()), nil
}

func (c *caller) search(ctx context.Context, arguments json.RawMessage) (*sdk.CallToolResult, error) {
	var query struct {
		Query  string `json:"query"`
		Area   string `json:"area"`
		Offset uint32 `json:"offset"`
	}
	if err := decodeArguments(arguments, &query); err != nil {
		return nil, err
	}
	const maxWords = 32
	words := strings.Fields(strings.ToLower(query.Query))
	if len(words) > maxWords {
		return nil, failure.New(failure.InvalidInput, "query has more than %d words", maxWords)
	}
	tools, err := c.listed(ctx)
	if err != nil {
		return nil, err
	}
	var areas []string
	scores := map[*Tool]int{}
	for _, tool := range tools {
		areas, scores[tool] = append(areas, tool.Action.Area), score(tool, words)
	}
	tools = slices.DeleteFunc(tools, func(tool *Tool) bool {
		return len(words) > 0 && scores[tool] == 0 || query.Area != "" && query.Area != tool.Action.Area
	})
	slices.SortStableFunc(tools, func(a, b *Tool) int { return cmp.Compare(scores[b], scores[a]) })

	start := int(min(int64(query.Offset), int64(len(tools))))
	end := min(start+searchPage, len(tools))
	var found []string
	for _, tool := range tools[start:end] {
		found = append(found, actionSummary(tool, tool.Action.Help).String())
	}
	var o rawjson.Object
	o.Add("actions", rawjson.Array(found...))
	o.Add("total", strconv.Itoa(len(tools)))
	if end < len(tools) {
		o.Add("next_offset", strconv.Itoa(end))
	}
	if len(tools) == 0 || len(words) == 0 && query.Area == "" {
		o.Add("areas", rawjson.Strings(slices.Compact(areas)))
	}
	return toolResult(o.String()), nil
}

// score ranks rather than filters, because an agent's query is a phrase of
// which only some words will match. A word of the name counts most, and more
// when it is whole: "note" is nearer to create_note than to create_notebook.
func score(tool *Tool, words []string) (total int) {
	if len(words) == 0 {
		return 0
	}
	action := tool.Action
	name := strings.ToLower(strings.Join(append(action.Names(), tool.Name, action.Area, action.Verb), " "))
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(" _-./:", r) })
	description := strings.ToLower(tool.Description)
	for _, word := range words {
		switch stem := strings.TrimSuffix(word, "s"); {
		case len(word) < 3 && len(words) > 1:
		case slices.Contains(parts, stem), slices.Contains(parts, stem+"s"):
			total += 5
		case strings.Contains(name, stem):
			total += 3
		case strings.Contains(description, stem):
			total++
		}
	}
	return total
}
