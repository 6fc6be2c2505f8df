package gateway_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/server"
	"github.com/calternal/calternal/internal/server/store"
)

func TestARetryReplaysAndAnotherIntentIsRefused(t *testing.T) {
	s, bot, doc := start(t)
	once, change := body{"id": "one"}, body{"docId": doc, "content": "x"}
	first := bot.Call(appendDoc, change, once).Has("status", "success")
	respelt := `{"arguments": { "content": "\u0078", "docId": "` + doc + `" }, "action": "` + appendDoc + `", "id": "one"}`
	if again := bot.Do(http.MethodPost, callURI, respelt); again.Body != first.Body {
		t.Errorf("the retry gave %s, not %s", again.Body, first.Body)
	}
	failing(bot.Call(appendDoc, body{"docId": doc, "content": "y"}, once), reused)
	failing(bot.Call("arinova_doc", sub("append_doc", change), once), reused)
	failing(bot.Call(getDoc, body{"docId": doc}, once), reused)
	s.Get("/api/v1/docs/"+doc).Has("content", "first\n\nx")

	bot.In(body{}).Call(appendDoc, change, once).Has("result.version", "3")
	s.Agent("other").Grant("doc", doc, "editor").Call(appendDoc, change, once).Has("result.version", "4")
}

func TestAReadIsReplayedWhateverItsSize(t *testing.T) {
	_, bot, doc := start(t)
	read := body{"docId": doc}
	bot.Call(getDoc, read, body{"id": "small"})
	bot.Call(appendDoc, body{"docId": doc, "content": strings.Repeat("x", 200<<10)})
	bot.Call(getDoc, read, body{"id": "small"}).Has("result.version", "1")
	bot.Call(getDoc, read, body{"id": "large"}).Has("result.version", "2")
	bot.Call(appendDoc, body{"docId": doc, "content": "x"})
	bot.Call(getDoc, read, body{"id": "large"}).Has("result.version", "2")
	failing(bot.Call("arinova.doc.list_docs", nil, body{"id": "large"}), reused)
}

func TestAnotherProcessSeesACallAsSoonAsItIsAnswered(t *testing.T) {
	s, bot, doc := start(t)
	other, err := store.Open(t.Context(), s.Dir, store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	for action, want := range map[string]string{getDoc: "1 1", "nothing": "1 0"} {
		bot.Call(action, body{"docId": doc}, body{"id": action})
		var got string
		err := other.Read(t.Context(), func(tx *store.Tx) (err error) {
			got, err = store.Value[string](tx, "SELECT (SELECT count(*) FROM audit WHERE call = ?1) || ' ' || count(*) FROM idempotency WHERE key = ?1", action)
			return err
		})
		if err != nil || got != want {
			t.Errorf("%s has audit rows and records %q, want %q: %v", action, got, want, err)
		}
	}
}

func TestConcurrentDuplicatesActOnce(t *testing.T) {
	s, bot, doc := start(t)
	for action, arguments := range map[string]body{createDoc: {"title": "New"}, getDoc: {"docId": doc}} {
		var replies [12]string
		var all sync.WaitGroup
		for i := range replies {
			all.Go(func() { replies[i] = bot.Call(action, arguments, body{"id": action}).Has("status", "success").Body })
		}
		all.Wait()
		for _, reply := range replies {
			if reply != replies[0] {
				t.Fatalf("duplicates gave %s and %s", reply, replies[0])
			}
		}
	}
	s.Get("/api/v1/docs").Has("items.#", "2")
	s.Get(auditURI).Has("items.#", "2")
}

const childFolder = "GATEWAY_TEST_FOLDER"

// serveUntilKilled is the child of TestACrashNeitherRepeatsNorHidesAnEffect.
func serveUntilKilled(t *testing.T, dir string) {
	opened, err := server.Open(t.Context(), dir, server.Options{})
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	fmt.Println("http://" + listener.Addr().String())
	t.Fatal(opened.Serve(t.Context(), listener))
}

func TestACrashNeitherRepeatsNorHidesAnEffect(t *testing.T) {
	if dir := os.Getenv(childFolder); dir != "" {
		serveUntilKilled(t, dir)
	}
	s, bot, _ := start(t)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=60s")
	child.Env = append(os.Environ(), childFolder+"="+s.Dir)
	output, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	address, _ := bufio.NewReader(output).ReadString('\n')

	const calls, beforeTheKill = 40, 10
	call := func(i int) string {
		return fmt.Sprintf(`{"id": "%d", "action": %q, "arguments": {"title": "Doc %[1]d"}}`, i, createDoc)
	}
	var answered [calls]string
	ended := make(chan struct{}, calls)
	var all sync.WaitGroup
	for i := range calls {
		all.Go(func() {
			answered[i] = postOrNothing(strings.TrimSpace(address)+callURI, bot.Token, call(i))
			ended <- struct{}{}
		})
	}
	for range beforeTheKill {
		<-ended
	}
	_ = child.Process.Kill()
	_ = child.Wait()
	all.Wait()

	var acknowledged int
	for i, before := range answered {
		retry := bot.Do(http.MethodPost, callURI, call(i)).Has("status", "success")
		if before != "" {
			acknowledged++
			retry.Has("result.id", gjson.Get(before, "result.id").Str)
		}
	}
	if acknowledged < beforeTheKill {
		t.Errorf("the child, at %q, answered only %d calls", address, acknowledged)
	}
	s.Get("/api/v1/docs").Has("items.#", strconv.Itoa(1+calls))
	s.Get(auditURI).Has("items.#", strconv.Itoa(calls))
}

// postOrNothing returns a whole reply, or none if the server died first.
func postOrNothing(url, token, text string) string {
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(text))
	if err != nil {
		return ""
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return ""
	}
	return string(reply)
}
