package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sort"
	"strings"

	"github.com/tidwall/gjson"
)

// The file is one JSON object in three sections:
//
//	{"version":1,"layout":{"index":BYTES,"actions":BYTES,"crc32":OF_INDEX},"index":
//	{"areas":[...],"offsets":{NAME:[START,BYTES]},"summaries":{AREA:[...]}}
//	,"actions":[...]}
//
// Offsets count from the start of the third section and share one line, so a
// change to one action changes that line, the first line and the action's own.
const headFormat = `{"version":%d,"layout":{"index":%d,"actions":%d,"crc32":%d},"index":` + "\n"

// row is an action in the index.
type row struct {
	Summary
	// NoCLI marks an action that lacks SurfaceCLI.
	NoCLI bool `json:"no_cli,omitempty"`
}

// noCLI is a row's mark. No string holds it, since its quotes would be escaped.
const noCLI = `"no_cli":true`

// sections are the parts of a file that is laid out as Encode wrote it.
type sections struct {
	index   string
	entries *io.SectionReader
}

// split cuts a file at the places that its first line gives, without reading
// the entries. It reports false if the file is not as Encode wrote it.
func split(data string) (sections, bool) {
	line, rest, _ := strings.Cut(data, "\n")
	size := gjson.Get(line, "layout.index").Int()
	if size <= 0 || size > int64(len(rest)) {
		return sections{}, false
	}
	parts := sections{index: rest[:size], entries: io.NewSectionReader(strings.NewReader(rest), size, int64(len(rest))-size)}
	return parts, head(parts.index, parts.entries.Size()) == line+"\n"
}

func head(index string, entries int64) string {
	return fmt.Sprintf(headFormat, Version, len(index), entries, checksum(index))
}

// offset is the [START,BYTES] of a name's entry. The offsets are sorted, and
// parted by tabs, which no JSON string can hold, so they can be bisected.
func (s sections) offset(name string) gjson.Result {
	_, line, _ := strings.Cut(s.index, "\n\"offsets\":{")
	line, _, _ = strings.Cut(line, "\n")
	from := func(at int) string { return line[strings.LastIndexByte(line[:at], '\t')+1:] }
	key := plainJSON(name) + ":"
	value, found := strings.CutPrefix(from(sort.Search(len(line), func(at int) bool { return from(at) >= key })), key)
	if !found {
		return gjson.Result{}
	}
	value, _, _ = strings.Cut(value, "\t")
	return gjson.Parse(value)
}

// checksum goes through a small buffer, because touching fresh memory for a
// copy of a large index costs more than summing it.
func checksum(text string) uint32 {
	sum := crc32.NewIEEE()
	_, _ = io.CopyBuffer(sum, io.LimitReader(strings.NewReader(text), int64(len(text))), make([]byte, 4096))
	return sum.Sum32()
}

// rebuild lays a reformatted or edited file out again. The entries are the
// truth; only the areas' help is taken from the old index.
func rebuild(data []byte) ([]byte, error) {
	var file struct {
		Version int             `json:"version"`
		Layout  json.RawMessage `json:"layout"`
		Index   struct {
			Areas     []Area          `json:"areas"`
			Offsets   json.RawMessage `json:"offsets"`
			Summaries json.RawMessage `json:"summaries"`
		} `json:"index"`
		Actions []Action `json:"actions"`
	}
	if err := DecodeStrict(data, &file); err != nil {
		return nil, err
	}
	if file.Actions == nil {
		return nil, errors.New(`it has no "actions"`)
	}
	help := map[string]string{}
	for _, area := range file.Index.Areas {
		help[area.Name] = area.Help
	}
	return Encode(file.Actions, help)
}

// Encode writes a registry file, in an order that does not depend on the order
// of actions. It refuses two actions that answer to one name or command.
func Encode(actions []Action, areaHelp map[string]string) ([]byte, error) {
	actions = slices.SortedFunc(slices.Values(actions), func(a, b Action) int {
		return cmp.Or(cmp.Compare(a.Area, b.Area), cmp.Compare(a.Verb, b.Verb), cmp.Compare(a.ID, b.ID))
	})
	if err := checkNames(actions); err != nil {
		return nil, err
	}
	if _, err := flatten(actions); err != nil {
		return nil, err
	}
	const opening = "\n,\"actions\":[\n"
	var entries, offsets, areas, groups, rows []string
	start, commands := len(opening), 0
	for i, action := range actions {
		if err := action.complete(); err != nil {
			return nil, err
		}
		entry, err := Marshal(action)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", action.ID, err)
		}
		entries = append(entries, string(entry))
		for _, name := range action.Names() {
			offsets = append(offsets, fmt.Sprintf("%s:[%d,%d]", plainJSON(name), start, len(entry)))
		}
		start += len(entry) + len(",\n")
		offered := slices.Contains(action.Surfaces, SurfaceCLI)
		if offered {
			commands++
		}
		rows = append(rows, plainJSON(row{action.Summary, !offered}))
		if i+1 == len(actions) || actions[i+1].Area != action.Area {
			areas = append(areas, plainJSON(Area{Name: action.Area, Help: areaHelp[action.Area], Count: commands}))
			groups = append(groups, plainJSON(action.Area)+":[\n"+strings.Join(rows, ",\n")+"\n]")
			rows, commands = nil, 0
		}
	}
	slices.Sort(offsets)
	index := fmt.Sprintf("{\"areas\":[\n%s\n],\n\"offsets\":{%s},\n\"summaries\":{\n%s\n}}",
		strings.Join(areas, ",\n"), strings.Join(offsets, ",\t"), strings.Join(groups, ",\n"))

	// One buffer of the right size, since the entries of a large service take many megabytes.
	const closing = "\n]}\n"
	size := start + len(closing) - min(len(entries), 1)*len(",\n")
	first := head(index, int64(size))
	file := append(make([]byte, 0, len(first)+len(index)+size), first+index+opening...)
	for i, entry := range entries {
		if i > 0 {
			file = append(file, ",\n"...)
		}
		file = append(file, entry...)
	}
	return append(file, closing...), nil
}

// checkNames gives each name one owner. An action's names are also aliases of
// its verb, so within an area they compete with verbs.
func checkNames(actions []Action) error {
	owners := map[string]int{}
	for i, action := range actions {
		claims := []string{fmt.Sprintf("the command %q", action.Area+" "+action.Verb)}
		for _, name := range action.Names() {
			claims = append(claims, fmt.Sprintf("the name %q", name))
			if name != action.Verb {
				claims = append(claims, fmt.Sprintf("the command %q", action.Area+" "+name))
			}
		}
		for _, claim := range claims {
			if owner, taken := owners[claim]; taken {
				return fmt.Errorf("%s and %s both have %s", actions[owner].ID, action.ID, claim)
			}
			owners[claim] = i
		}
	}
	return nil
}

// complete refuses an entry that lacks something whose zero value would be
// taken for a fact: above all, a write must not pass for a read, nor a field
// for --confirm.
func (a *Action) complete() error {
	if slices.Contains([]string{a.ID, a.Name, a.Area, a.Verb, a.Method, string(a.Authority)}, "") ||
		!strings.HasPrefix(a.Path, "/") || len(a.InputSchema) == 0 {
		return fmt.Errorf("the action %s lacks its id, name, area, verb, authority, method, path or input_schema", quote(a.ID))
	}
	if err := cmp.Or(a.Check(a.Method), a.checkWire()); err != nil {
		return fmt.Errorf("%s: %w", a.ID, err)
	}
	taken := ReservedFlags()
	for _, field := range a.Fields {
		if !slices.Contains(append(parameterGroups(), GroupBody, GroupPoll), field.Group) ||
			!slices.Contains([]Type{TypeString, TypeInteger, TypeNumber, TypeBoolean, TypeArray, TypeObject, TypeJSON}, field.Type) {
			return fmt.Errorf("%s: the field %s has an unknown group or type", a.ID, quote(field.Name))
		}
		if field.Group == GroupPath {
			continue
		}
		if field.Flag == "" || slices.Contains(taken, field.Flag) {
			return fmt.Errorf("%s: the flag %s is empty, reserved or repeated", a.ID, quote(field.Flag))
		}
		taken = append(taken, field.Flag)
	}
	return nil
}

// plainJSON marshals a value that cannot fail to.
func plainJSON[T string | row | Area](value T) string {
	text, _ := Marshal(value)
	return string(text)
}
