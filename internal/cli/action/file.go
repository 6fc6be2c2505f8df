package action

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/cli/app"
	"github.com/calternal/calternal/internal/registry"
)

// localFile is a file argument in curl's syntax: PATH, optionally followed by
// ;type=TYPE and ;filename=NAME.
type localFile struct{ path, name, mediaType string }

func parseLocalFile(text string) localFile {
	file := localFile{path: text}
	for {
		at := strings.LastIndexByte(file.path, ';')
		switch key, value, valued := strings.Cut(file.path[at+1:], "="); {
		case at > 0 && valued && key == "type":
			file.mediaType = value
		case at > 0 && valued && key == "filename":
			file.name = value
		default:
			return file
		}
		file.path = file.path[:at]
	}
}

// attach reads a field's local files into the input, beside its JSON, and
// returns the value that describes them.
func (b *builder) attach(ctx context.Context, in *registry.Input, field registry.Field, files []localFile) (json.RawMessage, error) {
	if in.Files == nil {
		in.Files = map[string][][]byte{}
	}
	var described []string
	for _, file := range files {
		content, err := b.readLocal(ctx, file.path)
		if err != nil {
			return nil, err
		}
		in.Files[field.Name] = append(in.Files[field.Name], content)
		name := filepath.Base(file.path)
		if file.path == stdin {
			name = field.Name
		}
		// Strings always encode.
		text, _ := json.Marshal(map[string]string{"name": cmp.Or(file.name, name), "type": file.mediaType, "base64": ""})
		described = append(described, string(text))
	}
	switch {
	case !field.File:
		return json.RawMessage(`""`), nil
	case field.Type == registry.TypeArray:
		return json.RawMessage("[" + strings.Join(described, ",") + "]"), nil
	}
	return json.RawMessage(described[0]), nil
}

// readLocal refuses a file that is past the limit without reading it.
func (b *builder) readLocal(ctx context.Context, path string) ([]byte, error) {
	room := registry.MaxFiles - b.attached
	if info, err := os.Stat(path); path == stdin || err != nil || info.Size() <= room {
		content, err := b.app.ReadBytes(ctx, path, room+1)
		if err != nil {
			return nil, err
		}
		if b.attached += int64(len(content)); b.attached <= registry.MaxFiles {
			return content, nil
		}
	}
	return nil, invalid("%s is too large: one call sends at most %d MiB of files", app.FileLabel(path), registry.MaxFiles>>20).
		WithHint("send fewer or smaller files")
}

// takesFiles reports whether --field-file attaches the file, instead of reading it
// as the field's value. Our own server takes bytes in chunks, not as attachments.
func (b *builder) takesFiles(field registry.Field) bool {
	return field.File || b.isBytes(field) && b.action.Foreign()
}

func (b *builder) isBytes(field registry.Field) bool {
	return field.Whole && field.Group == registry.GroupBody && b.action.RequestEncoding == registry.EncodingBase64
}

// holdsBytes reports whether field is a base64 member of a JSON body, in which our
// own server takes a small file.
func (b *builder) holdsBytes(field registry.Field) bool {
	path := "properties." + string(field.Group) + ".properties." + gjson.Escape(field.Name) + ".contentEncoding"
	return !b.action.Foreign() && gjson.GetBytes(b.action.InputSchema, path).Str == "base64"
}
