//go:build linux

package faulttest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// automationCommits previews, approves and commits each document in turn.
func (h *home) automationCommits() *stream {
	const steps = 3
	files := h.files("Bot")
	bot := h.run("--local data token create --name bot --collection Bot --scope documents:write --jq .token")
	operation := func(doc int) (gjson.Result, error) {
		return h.send(bot, fmt.Sprintf("GET /automation/v1/operations/doc-%d", doc), "")
	}
	return &stream{name: "automation commits",
		write: func(n int) error {
			doc := n / steps
			switch n % steps {
			case 0:
				change := fmt.Sprintf(`{"operation": "create", "path": "/Bot/%d.md", "content": %q}`, doc, noteText(doc))
				_, err := h.send(bot, "POST /automation/v1/previews", change, "Idempotency-Key", fmt.Sprintf("doc-%d", doc))
				return err
			case 1:
				waiting, err := h.send(h.owner, "GET /api/v1/approvals?state=pending", "")
				if err != nil {
					return err
				}
				return h.try("POST /api/v1/approvals/"+waiting.Get("items.0.id").Str+"/approve", "")
			}
			approved, err := operation(doc)
			if err == nil {
				_, err = h.send(bot, "POST /automation/v1/previews/"+approved.Get("previewId").Str+"/commit", "")
			}
			return err
		},
		count: func() int {
			done := h.numbered(files(), "name", isNote)
			if last, err := operation(done - 1); done > 0 && last.Get("state").Str != "committed" {
				h.Fatalf("document %d is there, but its operation is %s (%v)", done-1, last, err)
			}
			next, err := operation(done)
			step := slices.Index([]string{"NOT_FOUND", "awaiting_approval", "approved"}, next.Get("state").Str+next.Get("error.code").Str)
			if step < 0 {
				h.Fatalf("document %d is missing, but its operation is %s (%v)", done, next, err)
			}
			return done*steps + step
		},
	}
}

// newDoc makes an Office document, and returns its ID and what reads it.
func (h *home) newDoc(title string) (id string, read func() string) {
	id = h.must("POST /api/v1/docs", fmt.Sprintf(`{"title": %q}`, title)).Get("id").Str
	return id, func() string { return h.get("/api/v1/docs/" + id).Get("content").Str }
}

func (h *home) gatewayCalls() *stream {
	doc, read := h.newDoc("By an agent")
	agent := h.must("POST /api/v1/agents", `{"name": "agent"}`)
	h.must("PUT /api/v1/agents/"+agent.Get("id").Str+"/grants/doc/"+doc, `{"role": "editor"}`)
	call := func(n int) error {
		_, err := h.send(agent.Get("token").Str, "POST /api/v1/actions/call",
			fmt.Sprintf(`{"id": "%d", "action": "arinova.doc.append_doc", "arguments": {"docId": %q, "content": "%[1]d"}}`, n, doc))
		return err
	}
	return &stream{name: "gateway calls", write: call,
		count: func() int {
			if done := h.counted(read()); done > 0 {
				check(h.T, call(done-1)) // A call that took effect is remembered, so this adds nothing.
			}
			return h.counted(read())
		},
		finish: func(writes int) {
			audited := slices.DeleteFunc(h.list("/api/v1/actions/audit?"), func(entry gjson.Result) bool { return entry.Get("status").Str != "success" })
			if len(audited) != writes {
				h.Errorf("the audit has %d of %d calls", len(audited), writes)
			}
		},
	}
}

func (h *home) officeEdits() *stream {
	doc, read := h.newDoc("By its owner")
	return &stream{name: "Office edits",
		write: func(n int) error {
			return h.try("POST /api/v1/docs/"+doc+"/append", fmt.Sprintf(`{"content": "%d", "expectedVersion": %d}`, n, n+1))
		},
		count: func() int { return h.counted(read()) },
	}
}

// workflowRuns creates, activates and runs each workflow in turn. The server
// takes the steps when it will, and each step appends a word of its own.
func (h *home) workflowRuns() *stream {
	const steps, length = 3, 4
	doc, read := h.newDoc("By workflows")
	var uri string // of the newest workflow
	return &stream{name: "workflow runs",
		write: func(n int) error {
			if n%steps > 0 {
				return h.try("POST "+uri+[]string{1: "/activate", 2: "/runs"}[n%steps], "{}")
			}
			var appends []string
			for i := range length {
				appends = append(appends, fmt.Sprintf(`{"key": "s%d", "action": "append_doc", "input": {"path": {"id": %q}, "body": {"content": "%d"}}}`,
					i, doc, n/steps*length+i))
			}
			flow, err := h.send(h.owner, "POST /api/v1/workflows", fmt.Sprintf(`{"name": "%d", "steps": [%s]}`, n/steps, strings.Join(appends, ",")))
			uri = "/api/v1/workflows/" + flow.Get("id").Str
			return err
		},
		count: func() (writes int) {
			flows := h.list("/api/v1/workflows?")
			h.numbered(flows, "name", func(n int, flow gjson.Result) bool {
				if n < len(flows)-1 {
					return flow.Get("version").Int() == 2
				}
				uri = "/api/v1/workflows/" + flow.Get("id").Str
				writes = n*steps + int(flow.Get("version").Int()) + len(h.list(uri+"/runs?"))
				return true
			})
			return writes
		},
		finish: func(writes int) {
			for _, flow := range h.list("/api/v1/workflows?") {
				h.awaitRun("/api/v1/workflows/" + flow.Get("id").Str + "/runs")
			}
			words := gjson.Parse("[" + strings.Join(strings.Fields(read()), ",") + "]").Array()
			slices.SortFunc(words, func(a, b gjson.Result) int { return int(a.Int() - b.Int()) })
			if taken := h.counted(strings.Trim(fmt.Sprint(words), "[]")); taken != writes/steps*length {
				h.Errorf("%d runs of %d steps took %d steps", writes/steps, length, taken)
			}
		},
	}
}

// awaitRun waits out the lease of a holder that was killed.
func (h *home) awaitRun(uri string) {
	for range 3000 {
		if h.get(uri).Get("items.0.status").Str != "running" {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	h.Fatalf("a run never ended: %s", h.get(uri))
}
