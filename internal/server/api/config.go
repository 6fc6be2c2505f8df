package api

import (
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"
)

// huma keeps these choices in package variables.
var configureHuma = sync.OnceFunc(func() {
	huma.NewError = fromHuma
	huma.DefaultArrayNullable = false
})

func config() huma.Config {
	configureHuma()
	return huma.Config{
		OpenAPI: &huma.OpenAPI{},
		Formats: map[string]huma.Format{"application/json": {Marshal: marshal, Unmarshal: unmarshal}},
		// A misspelt filter must not read as no filter.
		RejectUnknownQueryParameters: true,
	}
}

func marshal(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// unmarshal refuses what encoding/json would quietly alter: bytes that are not
// UTF-8, and a key that is given twice.
func unmarshal(data []byte, value any) error {
	if !jsontext.Value(data).IsValid() {
		return errors.New("not valid JSON in UTF-8 with each key given once")
	}
	return json.Unmarshal(data, value)
}
