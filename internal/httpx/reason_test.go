package httpx

import "testing"

func TestReasonOfEachFrameworksError(t *testing.T) {
	for body, want := range map[string]string{
		`{"name":["must be unique"],"tags":[{},{"color":["is bad"]}],"non_field_errors":["no"]}`: "name: must be unique; tags.color: is bad; no",
		`{"title":["is required"],"message":["is long"]}`:                                        "title: is required; message: is long",
		`["already queued"]`: "already queued",
		`"no such thing"`:    "no such thing",
		`{"detail":[{"loc":["body","n",0],"msg":"Field required","type":"missing"}]}`:                                                                 "body.n.0: Field required",
		`{"message":"Validation Failed","errors":[{"resource":"Issue","field":"title","code":"missing_field"}]}`:                                      "Validation Failed: title: missing_field",
		`{"message":{"name":["has already been taken"]}}`:                                                                                             "name: has already been taken",
		`{"message":["id must be a UUID"],"error":"Bad Request","statusCode":400}`:                                                                    "Bad Request: id must be a UUID",
		`{"violations":[{"fieldName":"name","message":"must not be blank"}]}`:                                                                         "name: must not be blank",
		`{"errors":[{"title":"Invalid","detail":"too short","source":{"pointer":"/data/name"}}]}`:                                                     "/data/name: too short",
		`{"success":false,"errors":[{"code":7003,"message":"No route"}],"messages":[]}`:                                                               "No route",
		`{"title":"Invalid","errors":{"Name":["is required"]}}`:                                                                                       "Invalid: Name: is required",
		`{"error":{"code":"x","message":{"lang":"en","value":"No entity"}}}`:                                                                          "No entity",
		`{"error":{"message":"Bad","errors":[{"message":"Bad"}],"details":[{"@type":"t","fieldViolations":[{"field":"a","description":"is odd"}]}]}}`: "Bad: a: is odd",
		`{"kind":"Status","message":"pods \"a\" not found","reason":"NotFound"}`:                                                                      `pods "a" not found`,
		`["1","2","3","4","5","6","7"]`:                                                                                                               "1; 2; 3; 4; 5; and 2 more, which --json shows",
		`{"status":400}`:                                                                                                                              "",
		``:                                                                                                                                            "",
	} {
		if got := reasonOf([]byte(body)); got != want {
			t.Errorf("%s gave %q, want %q", body, got, want)
		}
	}
}
