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
func (c *apiClient) automationCommits() *stream {
	const steps = 3
	files := c.files("Bot")
	bot := c.run("--local data token create --name bot --collection Bot --scope documents:write --jq .token")
	operation := func(doc int) (gjson.Result, error) {
		return c.send(bot, fmt.Sprintf("GET /automation/v1/operations/doc-%d", doc), "")
	}
	return &stream{name: "automation commits",
		write: func(n int) error {
			doc := n / steps
			switch n % steps {
			case 0:
				change := fmt.Sprintf(`{"operation": "create", "path": "/Bot/%d.md", "content": %q}`, doc, noteText(doc))
				_, err := c.send(bot, "POST /automation/v1/previews", change, "Idempotency-Key", fmt.Sprintf("doc-%d", doc))
				return err
			case 1:
				waiting, err := c.send(c.owner, "GET /api/v1/approvals?state=pending", "")
				if err != nil {
					return err
				}
				return c.try("POST /api/v1/approvals/"+waiting.Get("items.0.id").Str+"/approve", "")
			}
			approved, err := operation(doc)
			if err == nil {
				_, err = c.send(bot, "POST /automation/v1/previews/"+approved.Get("previewId").Str+"/commit", "")
			}
			return err
		},
		count: func() int {
			done := c.countNumbered(files(), "name", isNote)
			if last, err := operation(done - 1); done > 0 && last.Get("state").Str != "committed" {
				c.Fatalf("document %d is there, but its operation is %s (%v)", done-1, last, err)
			}
			next, err := operation(done)
			step := slices.Index([]string{"NOT_FOUND", "awaiting_approval", "approved"}, next.Get("state").Str+next.Get("error.code").Str)
			if step < 0 {
				c.Fatalf("document %d is missing, but its operation is %s (%v)", done, next, err)
			}
			return done*steps + step
		},
	}
}

// newDoc makes an Office document, and returns its ID and what reads it.
func (c *apiClient) newDoc(title string) (id string, read func() string) {
	id = c.must("POST /api/v1/docs", fmt.Sprintf(`{"title": %q}`, title)).Get("id").Str
	return id, func() string { return c.get("/api/v1/docs/" + id).Get("content").Str }
}

func (c *apiClient) gatewayCalls() *stream {
	doc, read := c.newDoc("By an agent")
	agent := c.must("POST /api/v1/agents", `{"name": "agent"}`)
	c.must("PUT /api/v1/agents/"+agent.Get("id").Str+"/grants/doc/"+doc, `{"role": "editor"}`)
	call := func(n int) error {
		_, err := c.send(agent.Get("token").Str, "POST /api/v1/actions/call",
			fmt.Sprintf(`{"id": "%d", "action": "arinova.doc.append_doc", "arguments": {"docId": %q, "content": "%[1]d"}}`, n, doc))
		return err
	}
	return &stream{name: "gateway calls", write: call,
		count: func() int {
			if done := c.countWords(read()); done > 0 {
				check(c.T, call(done-1)) // A call that took effect is remembered, so this adds nothing.
			}
			return c.countWords(read())
		},
		finish: func(writes int) {
			audited := slices.DeleteFunc(c.list("/api/v1/actions/audit?"), func(entry gjson.Result) bool { return entry.Get("status").Str != "success" })
			if len(audited) != writes {
				c.Errorf("the audit has %d of %d calls", len(audited), writes)
			}
		},
	}
}

func (c *apiClient) officeEdits() *stream {
	doc, read := c.newDoc("By its owner")
	return &stream{name: "Office edits",
		write: func(n int) error {
			return c.try("POST /api/v1/docs/"+doc+"/append", fmt.Sprintf(`{"content": "%d", "expectedVersion": %d}`, n, n+1))
		},
		count: func() int { return c.countWords(read()) },
	}
}

// workflowRuns creates, activates and runs each workflow in turn. The server
// takes the steps when it will, and each step appends a word of its own.
func (c *apiClient) workflowRuns() *stream {
	const steps, length = 3, 4
	doc, read := c.newDoc("By workflows")
	var uri string // of the newest workflow
	return &stream{name: "workflow runs",
		write: func(n int) error {
			if n%steps > 0 {
				return c.try("POST "+uri+[]string{1: "/activate", 2: "/runs"}[n%steps], "{}")
			}
			var appends []string
			for i := range length {
				appends = append(appends, fmt.Sprintf(`{"key": "s%d", "action": "append_doc", "input": {"path": {"id": %q}, "body": {"content": "%d"}}}`,
					i, doc, n/steps*length+i))
			}
			flow, err := c.send(c.owner, "POST /api/v1/workflows", fmt.Sprintf(`{"name": "%d", "steps": [%s]}`, n/steps, strings.Join(appends, ",")))
			uri = "/api/v1/workflows/" + flow.Get("id").Str
			return err
		},
		count: func() (writes int) {
			flows := c.list("/api/v1/workflows?")
			c.countNumbered(flows, "name", func(n int, flow gjson.Result) bool {
				if n < len(flows)-1 {
					return flow.Get("version").Int() == 2
				}
				uri = "/api/v1/workflows/" + flow.Get("id").Str
				writes = n*steps + int(flow.Get("version").Int()) + len(c.list(uri+"/runs?"))
				return true
			})
			return writes
		},
		finish: func(writes int) {
			for _, flow := range c.list("/api/v1/workflows?") {
				c.awaitRun("/api/v1/workflows/" + flow.Get("id").Str + "/runs")
			}
			words := gjson.Parse("[" + strings.Join(strings.Fields(read()), ",") + "]").Array()
			slices.SortFunc(words, func(a, b gjson.Result) int { return int(a.Int() - b.Int()) })
			if taken := c.countWords(strings.Trim(fmt.Sprint(words), "[]")); taken != writes/steps*length {
				c.Errorf("%d runs of %d steps took %d steps", writes/steps, length, taken)
			}
		},
	}
}

// awaitRun waits out the lease of a holder that was killed.
func (c *apiClient) awaitRun(uri string) {
	for range 3000 {
		if c.get(uri).Get("items.0.status").Str != "running" {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	c.Fatalf("a run never ended: %s", c.get(uri))
}
