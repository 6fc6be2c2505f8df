package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/registry"
	"github.com/calternal/calternal/internal/testkit/passkeytest"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

// ceremonies signs in every way there is, and out. A plan cannot, because each answer
// is a signature over a challenge.
func ceremonies(s *script) {
	token := s.user.token
	s.part("join", func() { s.join(s.call) })
	second := s.authenticator()
	s.part("add a passkey", func() {
		s.answer(s.call, "finish_passkey", object{"name": "second"}, second.Create, s.do("begin_passkey", object{}))
		s.want(s.do("list_passkeys", object{}).Get("items.#").Int() == 2, "the owner does not have two passkeys")
	})
	s.part("sign in", func() {
		s.user.session = ""
		s.answer(s.call, "finish_sign_in", object{}, second.Get, s.do("begin_sign_in", object{}))
		s.answer(s.call, "finish_assertion", object{}, second.Get, s.do("begin_assertion", object{}))
	})
	s.part("deny a device", func() {
		code, redeem := s.startDevice()
		s.do("deny_device", code)
		if s.ok() {
			_, err := s.postForm("redeem_device_request", redeem)
			s.want(err != nil && strings.Contains(err.Error(), "access_denied"), "redeeming gave %v, want access_denied", err)
		}
	})
	s.part("approve a device", func() {
		code, redeem := s.startDevice()
		s.want(s.do("get_device_request", code).Get("client_id").Str == "parity", "another device waits behind the code")
		s.do("approve_device", code)
		s.user.token = s.via(s.postForm, "redeem_device_request", redeem).Get("access_token").Str
		s.want(s.do("get_account", object{}).Get("user.name").Str == s.user.name, "the device is signed in as someone else")
	})
	s.part("recover", func() {
		s.user.token = token
		s.refuse("recover_passkey", object{"body": object{"user": s.user.name}}, http.StatusForbidden)
		// Only --local may recover a passkey, so only the command line can succeed.
		link, err := s.user.joinLink(s.ctx)
		s.fail(err)
		s.do("inspect_join", object{"body": secretOf(link)})
		if s.name == registry.SurfaceCLI {
			s.succeeded = append(s.succeeded, "recover_passkey")
		}
	})
	s.part("leave", func() {
		s.do("remove_passkey", object{"path": object{"id": s.do("list_passkeys", object{}).Get("items.0.id").Str}})
		s.want(s.do("list_passkeys", object{}).Get("items.#").Int() == 1, "the passkey is still there")
		s.do("sign_out", object{})
		s.refuse("get_account", object{}, http.StatusUnauthorized)
	})
}

// join gives the user a passkey, and the API surface a fresh browser session.
func (s *script) join(call caller) {
	link, err := s.user.joinLink(s.ctx)
	s.fail(err)
	s.answer(call, "finish_join", secretOf(link), s.authenticator().Create, s.via(call, "begin_join", object{"body": secretOf(link)}))
}

func secretOf(link string) object {
	_, secret, _ := strings.Cut(link, "#")
	return object{"secret": secret}
}

// answer finishes a ceremony with what a passkey makes of its options.
func (s *script) answer(call caller, id string, body object, sign func(servertest.Reply) servertest.JSON, options gjson.Result) {
	if s.ok() {
		body["credential"] = sign(servertest.Reply{Body: options.Raw})
		s.via(call, id, object{"body": body})
	}
}

func (s *script) authenticator() *passkeytest.Authenticator {
	return passkeytest.NewAuthenticator(scriptTB{script: s}, s.user.home.url)
}

// scriptTB is as much of a test as an Authenticator uses.
type scriptTB struct {
	testing.TB
	script *script
}

func (scriptTB) Helper() {}

func (t scriptTB) Fatal(args ...any) { t.script.fail(errors.New(fmt.Sprint(args...))) }

// startDevice returns the input that names a new request, and the form that redeems it.
func (s *script) startDevice() (code, redeem object) {
	codes := s.via(s.postForm, "start_device_request", object{"client_id": "parity"})
	return object{"path": object{"code": codes.Get("user_code").Str}},
		object{"client_id": "parity", "grant_type": "urn:ietf:params:oauth:grant-type:device_code", "device_code": codes.Get("device_code").Str}
}

// postForm is the caller for OAuth's two routes, whose bodies are forms that
// no action's input can hold.
func (t *scenarioRun) postForm(id string, fields any) (gjson.Result, error) {
	form := url.Values{}
	for name, value := range fields.(object) {
		form.Set(name, fmt.Sprint(value))
	}
	action := t.actions[id]
	request, err := http.NewRequestWithContext(t.ctx, action.Method, t.user.home.url+action.Path, strings.NewReader(form.Encode()))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return gjson.Result{}, fmt.Errorf("%s: %w", id, err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = &refusal{response.StatusCode, string(text)}
	}
	if err != nil {
		return gjson.Result{}, fmt.Errorf("%s: %w", id, err)
	}
	t.succeeded = append(t.succeeded, id)
	return gjson.ParseBytes(text), nil
}
