package form

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/storage/quota"
	"github.com/calternal/calternal/internal/server/storage/store"
)

// Anyone can respond, so a form's responses are limited in number and in bytes.
const (
	maxResponses    = 10_000
	maxResponseSize = 128 << 10
	maxTotalSize    = 32 << 20
)

// Receipt is all that a respondent learns.
type Receipt struct {
	ID          string    `json:"id"`
	SubmittedAt time.Time `json:"submittedAt"`
}

// FormResponse is one response, with the fields that it answered.
type FormResponse struct {
	key int64
	Receipt
	Answers []Answer `json:"answers"`
}

func responses(tx *store.Tx, r office.Resource, after int64, limit int) ([]FormResponse, error) {
	return store.All(tx, func(r *FormResponse) []any { return []any{&r.key, &r.ID, &r.SubmittedAt, store.JSON(&r.Answers)} },
		"SELECT key, id, submitted_at, answers FROM form_responses WHERE form = ? AND key > ? ORDER BY key LIMIT ?", r.Key, after, limit)
}

type newResponse struct {
	Link    string                     `json:"link" minLength:"1" writeOnly:"true" doc:"The form's link"`
	Answers map[string]json.RawMessage `json:"answers" doc:"By each field's key: a value, or a list for checkboxes"`
}

func respond(c *api.Call, in *struct{ Body newResponse }) (Receipt, error) {
	given := url.Values{}
	for key, answer := range in.Body.Answers {
		for _, value := range gjson.ParseBytes(answer).Array() {
			switch value.Type {
			case gjson.String:
				given.Add(key, value.Str)
			case gjson.Number:
				given.Add(key, value.Raw)
			default:
				return Receipt{}, fault.Invalidf("the answer to %.64q must be text, a number or a list of them", key)
			}
		}
	}
	link := strings.TrimSpace(in.Body.Link)
	return submit(c, link[strings.LastIndexByte(link, '/')+1:], given, "")
}

// submit stores a response. sending is an idempotency key: the same response with
// the same key is stored once. The write lock is taken only for a valid response
// that the rate limits allow.
func submit(c *api.Call, token string, given url.Values, sending string) (Receipt, error) {
	var answers []Answer
	err := c.Tx.Peek(func(tx *store.Tx) error {
		p, err := opened(tx, token)
		if err == nil {
			answers, err = p.answers(given)
		}
		return err
	})
	if err != nil {
		return Receipt{}, err
	}
	data, err := json.Marshal(answers)
	if err != nil {
		return Receipt{}, err
	}
	if len(data) > maxResponseSize {
		return Receipt{}, errTooLong()
	}
	// The address is limited first, so that its refused requests do not use up the
	// form's limit.
	if err := api.Limit(c, api.Rate{Of: "responses from your address", Burst: 30, Every: 2 * time.Second}, api.Address(c)); err != nil {
		return Receipt{}, err
	}
	if err := api.Limit(c, api.Rate{Of: "responses to this form", Burst: 300, Every: 200 * time.Millisecond}, token); err != nil {
		return Receipt{}, err
	}
	p, err := opened(c.Tx, token)
	if err != nil {
		return Receipt{}, err
	}
	if sending == "" {
		sending = store.NewID()
	}
	return save(c.Tx, p.form, string(data), auth.Hash(sending+string(data)))
}

func errTooLong() error {
	return fault.New(fault.TooLarge, "too_large", "the response is longer than %d KiB", maxResponseSize>>10).Hint("shorten it")
}

func save(tx *store.Tx, form int64, answers string, once []byte) (Receipt, error) {
	earlier, err := store.All(tx, func(r *Receipt) []any { return []any{&r.ID, &r.SubmittedAt} },
		"SELECT id, submitted_at FROM form_responses WHERE form = ? AND once = ?", form, once)
	if err != nil {
		return Receipt{}, err
	}
	if len(earlier) > 0 {
		return earlier[0], nil
	}
	r, err := forms().ByKey(tx, form)
	if err != nil {
		return Receipt{}, err
	}
	size := int64(len(answers))
	fits, err := store.Value[bool](tx, "SELECT count(*) < ? AND total(size) + ? <= ? FROM form_responses INDEXED BY form_responses_by_form WHERE form = ?",
		maxResponses, size, maxTotalSize, form)
	if err != nil {
		return Receipt{}, err
	}
	usage, err := quota.Of(tx, r.User)
	if err != nil {
		return Receipt{}, err
	}
	// The quota's own error would tell a stranger how much the owner stores.
	if !fits || usage.Fits(size) != nil {
		return Receipt{}, fault.New(fault.Conflict, "form_full", "this form has no room for more responses").Hint("tell its owner")
	}
	receipt := Receipt{ID: store.NewID(), SubmittedAt: tx.Now()}
	err = tx.Exec("INSERT INTO form_responses (id, form, once, size, submitted_at, answers) VALUES (?, ?, ?, ?, ?, ?)",
		receipt.ID, form, once, size, receipt.SubmittedAt, answers)
	if err != nil {
		return Receipt{}, err
	}
	return receipt, office.Charge(tx, r, size)
}

func listResponses(c *api.Call, in *office.Paged) (page api.Page[FormResponse], err error) {
	r, err := forms().Find(c, in.ID)
	if err != nil {
		return page, err
	}
	return api.List(c, in.Paging, api.Keyset[FormResponse, int64, FormResponse]{
		Fetch: func(after int64, limit int) ([]FormResponse, error) { return responses(c.Tx, r, after, limit) },
		Key:   func(r FormResponse) int64 { return r.key },
		Item:  api.Same[FormResponse],
	})
}

func deleteResponse(c *api.Call, in *struct {
	office.ByID
	ResponseID string `path:"responseId" doc:"The response's ID" example:"p5hrb7c2kq4xw3zm"`
}) error {
	r, err := forms().Writable(c.Home, in.ID, 0)
	if err != nil {
		return err
	}
	size, err := store.Value[int64](c.Tx, "DELETE FROM form_responses WHERE form = ? AND id = ? RETURNING size", r.Key, in.ResponseID)
	if err != nil {
		return store.OrElse(err, fault.Missing("the form has no response with the ID %q", in.ResponseID))
	}
	return office.Charge(c.Tx, r, -size)
}

// writeCSV has a column for each field and label that was ever answered, after
// those of today's fields, so no answer is left out or put under another question.
func writeCSV(c *api.Call, w office.Whole[Questions], file *bytes.Buffer) error {
	size, err := store.Value[int64](c.Tx, "SELECT charged FROM office_resources WHERE key = ?", w.Key)
	if err == nil {
		err = c.Tx.Need(16 * size)
	}
	if err != nil {
		return err
	}
	all, err := responses(c.Tx, w.Resource, 0, maxResponses)
	if err != nil {
		return err
	}
	header, columns := []string{"Response", "Submitted"}, map[[2]string]int{}
	column := func(key, label string) int {
		field := [2]string{key, label}
		if columns[field] == 0 {
			columns[field], header = len(header), append(header, label)
		}
		return columns[field]
	}
	for _, field := range w.Content.Fields {
		column(field.Key, field.Label)
	}
	for _, response := range all {
		for _, answer := range response.Answers {
			column(answer.Key, answer.Label)
		}
	}
	return office.WriteCSV(file, func(yield func([]string) bool) {
		for i, more := 0, yield(header); more && i < len(all); i++ {
			row := make([]string, len(header))
			row[0], row[1] = all[i].ID, all[i].SubmittedAt.UTC().Format(time.RFC3339)
			for _, answer := range all[i].Answers {
				row[column(answer.Key, answer.Label)] = strings.Join(answer.Values, "\n")
			}
			more = yield(row)
		}
	})
}
