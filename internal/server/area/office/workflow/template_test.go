package workflow

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/calternal/calternal/internal/server/fault"
)

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{`{}`, `{"a":[1.50,{"b":null,"":[]}],"c":"\u00e9"}`, `{"a":{"b":[{"$result":"x.y"}]}}`, `{"a":{"$result":1}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var template Template
		if json.Unmarshal(data, &template) != nil || template == nil {
			return
		}
		references := 0
		filled, refusal := template.fill(func(string, []string) (string, *fault.Error) {
			references++
			return `{"$result":"again"}`, nil
		})
		if refusal == nil && (!json.Valid(filled) || references == 0 && !reflect.DeepEqual(decode(filled), decode(data))) {
			t.Errorf("%s became %s", data, filled)
		}
	})
}

func decode(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

func TestOrderFollowsEveryEdge(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		steps := make([]Step, 1+random.IntN(12))
		for i := range steps {
			steps[i].Key = strconv.Itoa(i)
			for range min(i, 2) {
				steps[i].After = append(steps[i].After, strconv.Itoa(random.IntN(i)))
			}
		}
		random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		order, err := sortSteps(steps)
		if err != nil || len(order) != len(steps) {
			t.Fatalf("%v gave %v, %v", steps, order, err)
		}
		for i, step := range order {
			if slices.ContainsFunc(order[i:], func(later Step) bool { return slices.Contains(step.After, later.Key) }) {
				t.Fatalf("%s runs too early in %v", step.Key, order)
			}
		}
	}
}
