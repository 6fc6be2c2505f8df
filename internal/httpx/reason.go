package httpx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A reason lists at most maxProblems, each of at most maxProblem characters. The
// failure's body has the rest.
const maxProblems, maxProblem = 5, 300

// reasonOf finds the words in another service's error: a sentence for the whole, and
// what is wrong with each field. It returns "" if there are none.
func reasonOf(body []byte) string {
	root := gjson.ParseBytes(body)
	headline := firstText(root, "message", "detail", "error.message", "error.message.value", `odata\.error.message.value`,
		"error_description", "errorDescription", "errorMessage", "Message", "error", "title", "msg", "description")
	var problems []string
	for _, path := range [...]string{
		"message", "detail", "errors", "errorMessages", "violations", "invalid-params", "fieldErrors", "error.details", "error.errors",
		"response_metadata.messages",
	} {
		if value := root.Get(path); value.Type == gjson.JSON {
			problems = appendProblems(problems, "", value)
		}
	}
	if headline == "" && (problems == nil || root.Get("message").IsArray()) {
		// Django REST framework sends nothing but the fields and their problems.
		problems = appendProblems(nil, "", root)
	}
	problems = slices.DeleteFunc(problems, func(problem string) bool { return problem == headline })
	if hidden := len(problems) - maxProblems; hidden > 0 {
		problems = append(problems[:maxProblems], fmt.Sprintf("and %d more, which --json shows", hidden))
	}
	return joinText(": ", headline, strings.Join(problems, "; "))
}

func appendProblems(problems []string, field string, value gjson.Result) []string {
	text := cmp.Or(value.Str, firstText(value, "message", "msg", "detail", "defaultMessage", "description", "title", "reason"))
	if value.Get("field").Exists() {
		text = cmp.Or(text, value.Get("code").Str)
	}
	if text != "" {
		if runes := []rune(text); len(runes) > maxProblem {
			text = string(runes[:maxProblem]) + "…"
		}
		var location []string
		for _, step := range value.Get("loc").Array() {
			location = append(location, step.String())
		}
		named := firstText(value, "field", "fieldName", "propertyPath", "source.pointer", "source.parameter", "param", "target", "name")
		return append(problems, joinText(": ", cmp.Or(strings.Join(location, "."), named, field), text))
	}
	if value.Type != gjson.JSON {
		return problems
	}
	for key, member := range value.ForEach {
		switch key.Str {
		case "@type":
		case "non_field_errors":
			problems = appendProblems(problems, field, member)
		default:
			problems = appendProblems(problems, joinText(".", field, key.Str), member)
		}
	}
	return problems
}

func firstText(value gjson.Result, paths ...string) string {
	if !value.IsObject() {
		return ""
	}
	for _, path := range paths {
		if text := value.Get(path).Str; text != "" {
			return text
		}
	}
	return ""
}

// joinText joins the parts that are not empty.
func joinText(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// reportsFailure reports whether the body of a 200 says that the call failed, as
// Slack's and Cloudflare's do.
func reportsFailure(body []byte) bool {
	return gjson.GetBytes(body, "ok").Type == gjson.False && gjson.GetBytes(body, "error").Str != "" ||
		gjson.GetBytes(body, "success").Type == gjson.False && gjson.GetBytes(body, "errors.0.message").Str != ""
}
