package spec

import (
	"bytes"
	"encoding/json"
	"maps"

	"github.com/reins/reins/internal/label"
)

type object = map[string]any

// JSONSchema describes flow files to editors. It is made of the parser's own
// tables of keys, and leaves references and expressions to the parser.
func JSONSchema() []byte {
	ref := func(name string) object { return object{"$ref": "#/definitions/" + name} }
	of := func(types ...string) object {
		if len(types) == 1 {
			return object{"type": types[0]}
		}
		return object{"type": types}
	}
	text := of("string", "number", "boolean")
	word := object{"type": []string{"string", "number", "boolean"}, "pattern": label.Pattern}
	atLeast := func(n int) object { return object{"type": "integer", "minimum": n} }
	named := func(values object) object {
		return object{"type": "object", "propertyNames": object{"pattern": identifierPattern}, "additionalProperties": values}
	}
	keys := map[string]struct {
		shape object
		about string
	}{
		"description":   {text, "What it is for."},
		"inputs":        {named(ref("schema")), "What the flow is started with: a JSON Schema for each name. One without a default is required."},
		"steps":         {ref("steps"), "Steps by name. Each starts when those that it needs have ended."},
		"output":        {object{}, "What the flow gives: a template, or a list or mapping of them."},
		"worktree":      {of("boolean", "string"), "true works in a new git worktree. On a step, a name works where that step did."},
		"labels":        {object{"anyOf": []object{word, {"type": "array", "items": word}}}, "In a cluster, the labels that its node must have."},
		"concurrency":   {atLeast(1), "How many turns and commands of the flow, or items of a for_each, run at once."},
		"timeout":       {object{"type": "string", "pattern": `^([0-9.]+(ns|us|µs|ms|s|m|h))+$`}, "A time limit, such as 90s, 10m or 1h30m."},
		"budget":        {ref("budget"), "The most that its agents may use."},
		"usd":           {object{"type": "number", "exclusiveMinimum": 0}, "US dollars."},
		"tokens":        {atLeast(1), "Tokens."},
		"needs":         {object{"type": []string{"array", "string"}, "items": of("string")}, "The steps beside this one that must end first."},
		"if":            {of("string", "boolean"), "An expression. The step is skipped unless it holds."},
		"for_each":      {of("string", "array"), "A list, or an expression that gives one. The step is done for each item."},
		"allow_failure": {of("boolean"), "Go on when this step fails."},
		"retries":       {atLeast(0), "How many more attempts follow a failure."},
		"prompt":        {text, "What the agent is told: a template."},
		"expert":        {of("string"), "The expert that takes the turn."},
		"team":          {of("string"), "The team that takes the turn."},
		"harness":       {of("string"), "The harness that takes the turn."},
		"model":         {text, "The model, in the harness's words."},
		"effort":        {text, "The reasoning effort, in the harness's words."},
		"permission":    {object{"enum": []string{"readonly", "no-shell", "ask", "auto"}}, "Narrows the permission that the user chose."},
		"schema":        {ref("schema"), "A JSON Schema for the answer, or for a command's stdout. The value is steps.NAME.output."},
		"continue":      {of("string"), "The earlier turn in whose session this one goes on."},
		"fresh":         {of("boolean"), "Start a new session in each round of a loop."},
		"command":       {object{"type": "array", "minItems": 1, "items": text}, "A program and its arguments, run with no shell."},
		"env":           {named(text), "Variables for the command: templates."},
		"stdin":         {text, "What the command reads: a template."},
		"dir":           {of("string"), "The folder of the workspace to run in."},
		"rerun":         {of("boolean"), "The command is safe to run again, unasked, if a crash cut it short."},
		"approval":      {text, "What a person is asked to approve: a template."},
		"flow":          {of("string"), "The name of the flow to run."},
		"with":          {of("object"), "The inputs of that flow."},
		"loop":          {ref("loop"), "Repeats the steps."},
		"until":         {of("string", "boolean"), "An expression. The loop ends after the round in which it holds."},
		"max":           {object{"type": []string{"integer", "string"}, "minimum": 1}, "The most rounds: a number or an expression. Running out is a failure."},
	}
	only := func(names []string, required ...string) object {
		properties := object{}
		for _, name := range names {
			property := object{"description": keys[name].about}
			maps.Copy(property, keys[name].shape)
			properties[name] = property
		}
		schema := object{"type": "object", "properties": properties, "patternProperties": object{"^x-": true}, "additionalProperties": false}
		if required != nil {
			schema["required"] = required
		}
		return schema
	}
	step := only(stepKeys())
	var sorts []object
	for _, k := range kinds {
		sorts = append(sorts, object{
			"title": k.title, "required": []string{k.key},
			"propertyNames": object{"anyOf": []object{{"enum": k.keys()}, {"pattern": "^x-"}}},
		})
	}
	step["oneOf"] = sorts

	root := only(flowKeys, "steps")
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "Reins flow"
	root["definitions"] = object{
		"steps": named(ref("step")), "step": step, "budget": only(budgetKeys), "loop": only(loopKeys, loopKeys...),
		"schema": object{"anyOf": []object{{"enum": typeNames}, of("boolean"), {"type": "object", "properties": object{
			"type":        object{"anyOf": []object{{"enum": typeNames}, of("array")}},
			"description": text, "default": true, "enum": of("array"), "required": of("array"),
			"items": ref("schema"), "properties": object{"additionalProperties": ref("schema")},
		}}}},
	}
	var out bytes.Buffer
	_ = json.Indent(&out, mustJSON(root), "", "  ")
	return append(out.Bytes(), '\n')
}
