package kanban_test

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/calternal/calternal/internal/testkit/servertest"
)

type JSON = servertest.JSON

type board struct {
	*servertest.Server
	id, uri           string
	todo, doing, done string
}

func newBoard(t *testing.T) board {
	b := board{Server: servertest.Start(t)}
	b.id = b.Do(http.MethodPost, "/api/v1/boards", JSON{"name": "Shed"}).Want(http.StatusCreated).Text("id")
	b.uri = "/api/v1/boards/" + b.id
	got := b.Get(b.uri).Has("content.columns.#.done", "[false,false,true]")
	b.todo, b.doing, b.done = got.Text("content.columns.0.id"), got.Text("content.columns.1.id"), got.Text("content.columns.2.id")
	return b
}

func (b board) send(method, below string, body any) servertest.Reply {
	return b.Do(method, b.uri+below, body)
}

func (b board) add(below string, body JSON) string {
	return b.send(http.MethodPost, below, body).Want(http.StatusCreated).Text("id")
}

func (b board) used() string { return b.Get("/api/v1/account/usage").Text("used_bytes") }

func TestColumns(t *testing.T) {
	b := newBoard(t)
	review := b.add("/columns", JSON{"name": "Review"})
	b.add("/columns", JSON{"name": "Ideas", "position": 0})
	b.Get(b.uri).Has("content.columns.#.name", `["Ideas","To do","In progress","Review","Done"]`)

	b.send(http.MethodPost, "/columns", JSON{"name": " review"}).Fails(http.StatusConflict, "name_taken")
	b.send(http.MethodPost, "/columns", JSON{"name": "a\nb"}).Has("error.code", "invalid_input")
	b.send(http.MethodPatch, "/columns/"+review, JSON{"name": "QA", "expectedVersion": 1}).Fails(http.StatusPreconditionFailed, "stale_revision")
	b.send(http.MethodPatch, "/columns/"+review, JSON{"position": 99}).Has("name", "Review")
	b.send(http.MethodPatch, "/columns/"+b.done, JSON{"name": "Shipped"}).Has("done", "true")

	card := b.add("/cards", JSON{"title": "Nails", "columnId": review})
	b.send(http.MethodDelete, "/columns/"+review, nil).Fails(http.StatusConflict, "column_not_empty")
	b.send(http.MethodDelete, "/columns/"+b.done, nil).Fails(http.StatusConflict, "column_protected")
	b.Get(b.uri).Has("content.columns.#.name", `["Ideas","To do","In progress","Shipped","Review"]`)
	b.send(http.MethodPost, "/cards/"+card+"/complete", nil).Has("column", "Shipped")
	b.send(http.MethodDelete, "/columns/"+review, nil).Want(http.StatusOK)

	for i := 4; i < 50; i++ {
		b.add("/columns", JSON{"name": strconv.Itoa(i)})
	}
	b.send(http.MethodPost, "/columns", JSON{"name": "More"}).Fails(http.StatusConflict, "limit_reached")
	b.send(http.MethodPatch, "/columns/"+b.todo, JSON{"position": 3}).Want(http.StatusOK)
}

func TestCompletion(t *testing.T) {
	b := newBoard(t)
	card := "/cards/" + b.add("/cards", JSON{"title": "Nails"})
	b.Get(b.uri+card).Has("columnId", b.todo).Has("completedAt", "")
	completed := b.send(http.MethodPost, card+"/complete", nil).Has("columnId", b.done)
	if completed.Text("completedAt") == "" {
		t.Error("a completed card has no completedAt")
	}
	version := b.Get(b.uri).Text("version")
	b.send(http.MethodPost, card+"/complete", nil).Has("@this", completed.Text("@this"))
	b.Get(b.uri).Has("version", version)
	b.send(http.MethodPost, card+"/move", JSON{"columnId": b.doing}).Has("column", "In progress").Has("completedAt", "")
}

func TestUpdateKeepsWhatItIsNotGiven(t *testing.T) {
	b := newBoard(t)
	urgent, cheap := b.add("/labels", JSON{"name": "Urgent", "color": "#FF8800"}), b.add("/labels", JSON{"name": "Cheap"})
	b.send(http.MethodPost, "/labels", JSON{"name": "Red", "color": "red"}).Has("error.code", "invalid_input")
	b.add("/cards", JSON{"title": "Other"})
	card := "/cards/" + b.add("/cards", JSON{"title": "Nails", "description": "Long", "dueDate": "2027-03-04", "labelIds": []string{urgent, cheap, urgent}})
	b.Get(b.uri+"/cards?labelId="+urgent).Has("items.#.title", `["Nails"]`)
	b.send(http.MethodGet, "/cards?labelId=none", nil).Want(http.StatusNotFound)

	b.send(http.MethodPatch, card, JSON{"title": "Screws"}).Has("[description,dueDate,labelIds.#,version]", `["Long","2027-03-04",2,2]`)
	b.send(http.MethodPatch, card, JSON{"description": ""}).Fails(http.StatusPreconditionRequired, "revision_required")
	b.send(http.MethodPatch, card, JSON{"description": "", "expectedVersion": 1}).Fails(http.StatusPreconditionFailed, "stale_revision")
	b.send(http.MethodPatch, card, JSON{"dueDate": "2027-02-30"}).Has("error.code", "invalid_input")
	b.send(http.MethodPatch, card, JSON{"labelIds": []string{"none"}}).Want(http.StatusNotFound)
	b.send(http.MethodPatch, card, JSON{"description": "", "dueDate": "", "expectedVersion": 2}).Has("[title,description,dueDate]", `["Screws",""]`)

	b.send(http.MethodDelete, "/labels/"+urgent, nil).Want(http.StatusOK)
	b.Get(b.uri+card).Has("labelIds", `["`+cheap+`"]`)
	b.send(http.MethodPatch, card, JSON{"labelIds": []string{}}).Has("labelIds", "[]")
}

func TestOrderFollowsAModel(t *testing.T) {
	b, random := newBoard(t), rand.New(rand.NewPCG(1, 2))
	columns := []string{b.todo, b.doing, b.done}
	model := make([][]string, len(columns))
	for range 80 {
		from, to, position := random.IntN(3), random.IntN(3), random.IntN(12)
		body := JSON{"columnId": columns[to], "position": position}
		var id string
		if len(model[from]) > 0 && random.IntN(3) > 0 {
			at := random.IntN(len(model[from]))
			id, model[from] = model[from][at], slices.Concat(model[from][:at], model[from][at+1:])
			b.send(http.MethodPost, "/cards/"+id+"/move", body).Want(http.StatusOK)
		} else {
			body["title"] = "Card"
			id = b.add("/cards", body)
		}
		model[to] = slices.Insert(model[to], min(position, len(model[to])), id)
		want, _ := json.Marshal(slices.Concat(model...))
		b.Get(b.uri+"/cards?limit=100").Has("items.#.id", string(want))
	}
	// Deleting each card as it is listed must not make the next page skip one.
	cursor := ""
	for _, id := range slices.Concat(model...) {
		cursor = b.Get(b.uri+"/cards?limit=1&cursor="+cursor).Has("items.0.id", id).Text("next_cursor")
		b.send(http.MethodDelete, "/cards/"+id, nil).Want(http.StatusOK)
	}
	b.Get(b.uri+"/cards").Has("items", "[]")
}

func TestOrderHoldsWhenAGapRunsOut(t *testing.T) {
	b := newBoard(t)
	model := []string{b.add("/cards", JSON{"title": "First"}), b.add("/cards", JSON{"title": "Last"})}
	for range 45 {
		model = slices.Insert(model, 1, b.add("/cards", JSON{"title": "Second", "position": 1}))
	}
	want, _ := json.Marshal(model)
	b.Get(b.uri+"/cards?limit=100").Has("items.#.id", string(want))
}

func TestCardsAndCommentsCountTowardsTheQuota(t *testing.T) {
	b := newBoard(t)
	empty := b.used()
	card := "/cards/" + b.add("/cards", JSON{"title": "Nails"})
	b.send(http.MethodPatch, card, JSON{"description": strings.Repeat("é", 1000)}).Want(http.StatusOK)
	comment := b.add(card+"/comments", JSON{"text": "Bought"})
	b.add(card+"/comments", JSON{"text": "Geöffnet"})
	if used, _ := strconv.Atoi(b.used()); used < 2000 {
		t.Errorf("only %d bytes are counted", used)
	}
	b.send(http.MethodDelete, card+"/comments/"+comment, nil).Has("text", "Bought")
	b.Get(b.uri+card+"/comments").Has("items.#.[text,author]", `[["Geöffnet","owner"]]`)
	b.send(http.MethodDelete, card, nil).Want(http.StatusOK)
	b.Get("/api/v1/account/usage").Has("used_bytes", empty)

	b.add("/cards/"+b.add("/cards", JSON{"title": "Nails"})+"/comments", JSON{"text": "Bought"})
	b.send(http.MethodDelete, "", nil).Want(http.StatusOK)
	b.Get("/api/v1/account/usage").Has("used_bytes", "0")
}

func TestAnArchivedBoardsCardsDoNotChange(t *testing.T) {
	b := newBoard(t)
	card := "/cards/" + b.add("/cards", JSON{"title": "Nails"})
	b.send(http.MethodPost, "/archive", nil).Want(http.StatusOK)
	b.send(http.MethodPost, card+"/complete", nil).Fails(http.StatusConflict, "archived")
	b.send(http.MethodPost, card+"/comments", JSON{"text": "Late"}).Fails(http.StatusConflict, "archived")
	b.Get(b.uri+card).Has("version", "1")
}

func TestAGrantReachesOneBoard(t *testing.T) {
	b := newBoard(t)
	card := b.add("/cards", JSON{"title": "Nails"})
	bot := b.Agent("bot")
	own := bot.Call("arinova.kanban.create_board", JSON{"name": "Own"}).Has("status", "success").Text("result.id")
	for _, id := range []string{own, b.id} {
		bot.Call("arinova.kanban.get_card", JSON{"boardId": id, "cardId": card}).Has("error.code", "RESOURCE_NOT_FOUND")
	}
	bot.Call("arinova.kanban.create_card", JSON{"boardId": own, "title": "Astray", "columnId": b.todo}).Has("error.code", "RESOURCE_NOT_FOUND")

	comment := JSON{"boardId": b.id, "cardId": card, "text": "Seen"}
	bot.Grant("kanban", b.id, "viewer").Call("arinova.kanban.add_comment", comment).Has("error.code", "PERMISSION_DENIED")
	bot.Grant("kanban", b.id, "editor").Call("arinova.kanban.add_comment", comment).Has("result.[author,byAgent]", `["bot",true]`)
	bot.Call("arinova.kanban.delete_card", JSON{"boardId": b.id, "cardId": card}).Has("error.code", "UNKNOWN_ACTION")
}

func TestAnAgentDeletesAColumnOnlyWithApproval(t *testing.T) {
	b := newBoard(t)
	bot := b.Agent("bot").Grant("kanban", b.id, "editor")
	remove := func(column string) servertest.Reply {
		return bot.Call("arinova_kanban", JSON{"sub_action": "delete_column", "params": JSON{"boardId": b.id, "columnId": column}})
	}
	b.add("/cards", JSON{"title": "Nails"})
	remove(b.done).Has("error.code", "RESOURCE_CONFLICT").Has("error.details.reason", "column_protected")
	remove(b.todo).Has("error.code", "RESOURCE_CONFLICT").Has("error.details.reason", "column_not_empty")

	drifted := remove(b.doing)
	b.add("/cards", JSON{"title": "Screws"})
	b.Approve(drifted).Has("error.code", "RESOURCE_CONFLICT")
	paused := remove(b.doing)
	b.Get(b.uri).Has("content.columns.#", "3")
	b.Approve(paused).Has("status", "success")
	b.Get(b.uri).Has("content.columns.#.name", `["To do","Done"]`)
}
