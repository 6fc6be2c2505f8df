package imageproject_test

import (
	"bytes"
	"image"
	"image/gif"
	"image/png"
	"net/http"
	"strconv"
	"testing"

	"github.com/calternal/calternal/internal/testkit/mediatest"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

type JSON = servertest.JSON

type project struct {
	servertest.Client
	id, uri string
}

func newProject(c servertest.Client) project {
	id := c.Do(http.MethodPost, "/api/v1/image-projects", JSON{"name": "Poster"}).Want(http.StatusCreated).Text("id")
	return project{c, id, "/api/v1/image-projects/" + id}
}

func (p project) add(body JSON) servertest.Reply { return p.Do(http.MethodPost, p.uri+"/assets", body) }

func (p project) asset() string {
	return p.add(JSON{"data": mediatest.JPEG(8, 4, nil)}).Want(http.StatusCreated).Text("id")
}

func document(layers ...JSON) JSON {
	return JSON{"width": 800, "height": 600, "layers": append([]JSON{}, layers...)}
}

func (p project) commit(expected int, layers ...JSON) servertest.Reply {
	return p.Do(http.MethodPost, p.uri+"/revisions", JSON{"expectedRevision": expected, "document": document(layers...)})
}

func (p project) used() string { return p.Get("/api/v1/account/usage").Text("used_bytes") }

func TestAnAssetIsTheProjectsOwnCopy(t *testing.T) {
	p := newProject(servertest.Start(t).Client)
	photo := mediatest.JPEG(8, 4, mediatest.EXIF("2027:03:04 09:00:00", "+00:00", 6))
	asset := p.add(JSON{"fileId": mediatest.Put(p.Client, "Photos/wall.jpg", photo)}).Has("[name,mediaType,width,height]", `["wall.jpg","image/jpeg",4,8]`)
	if got := p.Get(p.uri + "/assets/" + asset.Text("id")).Body; got != string(photo) {
		t.Errorf("the asset has %d bytes that differ from the file's %d", len(got), len(photo))
	}
	p.Do(http.MethodDelete, p.uri, nil).Want(http.StatusOK)
	p.Get("/api/v1/account/usage").Has("used_bytes", strconv.Itoa(len(photo)))
}

func TestOnlyWholeImagesBecomeAssets(t *testing.T) {
	s := servertest.Start(t)
	p := newProject(s.Client)
	var whole, wide bytes.Buffer
	if png.Encode(&whole, mediatest.Picture(32, 32)) != nil || gif.Encode(&wide, image.NewGray(image.Rect(0, 0, 1, 1)), nil) != nil {
		t.Fatal("cannot encode the images")
	}
	copy(wide.Bytes()[6:], "\xff\xff\xff\xff") // the width and height in its header
	p.add(JSON{"data": wide.Bytes()}).Has("error.code", "image_too_large")
	p.add(JSON{"data": whole.Bytes()[:whole.Len()/2]}).Has("error.code", "image_unreadable")
	p.add(JSON{"fileId": mediatest.Put(p.Client, "fake.png", []byte("<svg/>"))}).Has("error.code", "image_unreadable")
	p.add(JSON{"fileId": mediatest.Put(s.Member("member"), "own.png", whole.Bytes())}).Want(http.StatusNotFound)
	for _, body := range []JSON{{}, {"data": "not base64"}, {"data": whole.Bytes(), "fileId": "both"}} {
		p.add(body).Has("error.code", "invalid_input")
	}
	p.add(JSON{"data": whole.Bytes()}).Want(http.StatusCreated)
	p.Get(p.uri+"/assets").Has("items.#.name", `["image.png"]`)
}

func TestAssetsCountTowardsTheQuota(t *testing.T) {
	s := servertest.Start(t)
	p := newProject(s.Client)
	before := p.used()
	p.Do(http.MethodDelete, p.uri+"/assets/"+p.asset(), nil).Want(http.StatusOK)
	p.Get("/api/v1/account/usage").Has("used_bytes", before)

	p.Do(http.MethodPut, "/api/v1/users/"+p.Get("/api/v1/users").Text("items.0.id")+"/quota", JSON{"bytes": 200}).Want(http.StatusOK)
	p.add(JSON{"data": mediatest.JPEG(8, 4, nil)}).Has("error.code", "storage_full")
	p.Get(p.uri+"/assets").Has("items", "[]")
}

func TestACommitNeedsTheLatestRevisionAndManagedAssets(t *testing.T) {
	p := newProject(servertest.Start(t).Client)
	shown := JSON{"type": "image", "assetId": p.asset(), "opacity": 0}
	p.Do(http.MethodPost, p.uri+"/revisions", JSON{"document": document()}).Has("error.code", "invalid_input")
	p.commit(0, shown).Want(http.StatusCreated).Has("revision", "1")
	for _, stale := range []int{0, 2} {
		p.commit(stale).Fails(http.StatusPreconditionFailed, "stale_revision").Has("error.details.currentRevision", "1")
	}
	for _, other := range []string{newProject(p.Client).asset(), "https://example.org/a.png"} {
		p.commit(1, JSON{"type": "image", "assetId": other}).Has("error.code", "asset_unmanaged")
	}
	for _, layer := range []JSON{{"type": "image"}, {"type": "text"}, {"type": "fill"}, {"type": "fill", "color": "#12"}, {"type": "fill", "color": "#ffffff", "text": "a"}} {
		p.commit(1, layer).Has("error.code", "invalid_input")
	}
	p.commit(1, JSON{"type": "text", "text": "Sale"}).Want(http.StatusCreated)
	p.Get(p.uri).Has("content.revision", "2").Has("content.document.layers.#.type", `["text"]`)
	p.Get(p.uri+"/revisions/1").Has("document.layers.0.opacity", "0")
}

func TestAnAssetStaysWhileAKeptRevisionShowsIt(t *testing.T) {
	p := newProject(servertest.Start(t).Client)
	asset := p.asset()
	p.commit(0, JSON{"type": "image", "assetId": asset}).Want(http.StatusCreated)
	for revision := 1; revision < 100; revision++ {
		p.commit(revision).Want(http.StatusCreated)
	}
	p.Do(http.MethodDelete, p.uri+"/assets/"+asset, nil).Fails(http.StatusConflict, "asset_in_use")
	p.commit(100).Want(http.StatusCreated)
	p.Get(p.uri+"/revisions?limit=200").Has("[items.#,items.0.revision]", "[100,101]")
	p.Do(http.MethodDelete, p.uri+"/assets/"+asset, nil).Want(http.StatusOK)
	full := p.used()
	p.commit(101).Want(http.StatusCreated)
	p.Get("/api/v1/account/usage").Has("used_bytes", full)
}

func TestAnAgentCommitsOnceAndCannotCopyUngrantedFiles(t *testing.T) {
	p := newProject(servertest.Start(t).Client)
	bot, photo := p.Agent("bot").Grant("image_project", p.id, "editor"), mediatest.JPEG(8, 4, nil)
	const add, commit = "arinova.image_project.add_asset", "arinova.image_project.commit_revision"
	bot.Call(add, JSON{"projectId": p.id, "fileId": mediatest.Put(p.Client, "private.jpg", photo)}).Has("error.code", "RESOURCE_NOT_FOUND")
	bot.Grant("note", p.Do(http.MethodPost, "/api/v1/notebooks", JSON{"name": "Trip"}).Want(201).Text("id"), "viewer")
	bot.Call(add, JSON{"projectId": p.id, "fileId": mediatest.Put(p.Client, "Trip/beside.jpg", photo)}).Has("error.code", "RESOURCE_NOT_FOUND")
	asset := bot.Call(add, JSON{"projectId": p.id, "data": photo}).Has("status", "success").Text("result.id")

	first := JSON{"projectId": p.id, "expectedRevision": 0, "document": document(JSON{"type": "image", "assetId": asset})}
	bot.Call(commit, first, JSON{"dryRun": true}).Has("status", "success")
	p.Get(p.uri+"/revisions").Has("items", "[]")
	for range 2 {
		bot.Call(commit, first, JSON{"id": "retried"}).Has("result.revision", "1")
	}
	bot.Call(commit, first).Has("error.code", "RESOURCE_CONFLICT")
	p.Get(p.uri+"/revisions").Has("items.#", "1")
}
