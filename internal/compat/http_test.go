package compat

import (
	"encoding/json"
	"io/fs"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testbed/promise"
)

// A test of package api keeps the description true.
const description = "docs/openapi.json"

type openAPI struct {
	Paths map[string]map[string]struct {
		OperationID string
		Parameters  []struct {
			In, Name string
			Required bool
			Schema   *schema
		}
		RequestBody body
		Responses   map[string]body
	}
	Components struct{ Schemas map[string]*schema }
}

type body struct {
	Required bool
	Content  map[string]struct{ Schema *schema }
}

func parseOpenAPI(text []byte) (api openAPI) {
	check(json.Unmarshal(text, &api))
	return api
}

func httpAPI(text []byte) promise.Set {
	api, set := parseOpenAPI(text), promise.Set{}
	requests, responses := side{set, true, api.Components.Schemas}, side{set, false, api.Components.Schemas}
	for route, methods := range api.Paths {
		for method, op := range methods {
			operation := set.Add("%s is %s %s", op.OperationID, strings.ToUpper(method), route)
			for _, p := range op.Parameters {
				requests.field(operation, op.OperationID+" "+p.In+" "+p.Name, p.Required, p.Schema)
			}
			for media, content := range op.RequestBody.Content {
				requests.field(operation, op.OperationID+" body "+media, op.RequestBody.Required, content.Schema)
			}
			for status, response := range op.Responses {
				answer := set.Add("%s answers %s", op.OperationID, status)
				for media, content := range response.Content {
					responses.describe(set.Add("%s %s", answer, media), content.Schema)
				}
			}
		}
	}
	return set
}

func TestPromisesOfTheHTTPAPI(t *testing.T) {
	t.Parallel()
	httpAPI(must(fs.ReadFile(repository, description))).Keep(t, "testdata/http.txt")
}

func TestBreaksOfTheHTTPAPIAreCaught(t *testing.T) {
	const text = `{
		"paths": {"/runs": {"post": {"operationId": "submit",
			"parameters": [{"in": "query", "name": "after", "schema": {"type": "integer"}}],
			"requestBody": {"content": {"application/json": {"schema": {"$ref": "#/Prompt"}}}},
			"responses": {"202": {"content": {"application/json": {"schema": {"$ref": "#/Run"}}}}}}}},
		"components": {"schemas": {
			"Prompt": {"required": ["text"], "properties": {"text": {}, "mode": {"enum": ["agent", "plan"]}}},
			"Run": {"required": ["id"], "properties": {"id": {"type": "string"}, "error": {}}}}}}`
	for _, c := range []struct{ old, replacement, want string }{
		{"/runs", "/jobs", "gone: submit is POST /runs"},
		{"202", "200", "gone: submit answers 202"},
		{`"after"`, `"since"`, "gone: submit query after"},
		{`"parameters": [`, `"parameters": [{"in": "query", "name": "dir", "required": true},`, "newly demanded: submit query dir"},
		{`, "plan"`, "", `gone: Prompt.mode may be "plan"`},
		{`["text"]`, `["text", "mode"]`, "gone: Prompt.mode may be left out"},
		{`["text"], "properties": {`, `["text", "dir"], "properties": {"dir": {},`, "newly demanded: Prompt.dir"},
		{`, "error": {}`, "", "gone: Run.error"},
		{`["id"]`, "[]", "gone: Run.id is always there"},
		{`"string"`, `"integer"`, "gone: Run.id is string"},
		{`["text"]`, "[]", ""},
		{`"text": {}`, `"text": {}, "limits": {"required": ["cost"], "properties": {"cost": {}}}`, ""},
		{`["id"], "properties": {`, `["id", "state"], "properties": {"state": {},`, ""},
	} {
		promise.WantBreak(t, httpAPI([]byte(text)), httpAPI([]byte(edit(t, text, c.old, c.replacement))), c.want)
	}
}
