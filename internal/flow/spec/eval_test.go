package spec

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// library has these files, the expert reviewer, the team crew and the harness codex.
func library(t testing.TB, files map[string]string) Library {
	t.Helper()
	only := func(kind, known string) func(string) error {
		return func(name string) error {
			if name != known {
				return errors.New("there is no " + kind + " " + name)
			}
			return nil
		}
	}
	l := Library{Project: t.TempDir(), Expert: only("expert", "reviewer"), Team: only("team", "crew"), Harness: only("harness", "codex")}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(l.Project, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return l
}

func load(t testing.TB, text string) *Flow {
	t.Helper()
	f, err := Pinned{{Name: "main", Path: "main.yaml", Text: text}}.Load()
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func stepOf(f *Flow, id string) *Step {
	for _, s := range f.All() {
		if s.ID == id {
			return s
		}
	}
	return nil
}

// gives returns a check that a call gives want and no error.
func gives[T any](t *testing.T, want T) func(T, error) {
	return func(got T, err error) {
		t.Helper()
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("error %v, and (-want +got):\n%s", err, diff)
		}
	}
}

const shipFlow = `description: Ship a change
inputs:
  task: string
  rounds: {type: integer, default: 3}
  files: {type: array, items: string, default: [a.go, 1.10]}
worktree: true
timeout: 1h30m
budget: {usd: 2.50}
steps:
  signoff:
    needs: [work, each]
    if: steps.work.rounds > 1
    approval: Ship after ${{ steps.work.rounds }} rounds?
  work:
    loop: {until: steps.review.output.approved && steps.test.ok, max: inputs.rounds}
    steps:
      implement:
        harness: codex
        prompt: |
          Round ${{ round }}: ${{ inputs.task }}
          [${{ join(previous.review.output.notes, "; ") }}] ${{ previous.test.state }}
      test:
        needs: implement
        command: [go, test, -count, 010, "${{ inputs.files }}", "-run=${{ steps.implement.text }}"]
        env: {ROUND: "${{ round }}", STRICT: no}
        stdin: ${{ steps.implement.text }}
        allow_failure: true
      review:
        needs: [test]
        expert: reviewer
        prompt: Review it. # briefly
        schema:
          type: object
          properties: {notes: {type: array, items: string}, approved: boolean}
          required: [approved]
  each:
    for_each: inputs.files
    flow: lint
    with: {file: "${{ item }}", level: "${{ index + 1 }}"}
  thank:
    needs: [signoff]
    continue: work.review
    prompt: Thanks.
output:
  worst: ${{ max(map(steps.each.items, .output.score)) }}
  files: ${{ map(steps.each.items, .item) }}
`

const lintFlow = `inputs: {file: string, level: integer, fix: {type: boolean, default: false}}
steps:
  run: {command: [lint, "${{ inputs.file }}"], schema: {properties: {score: number}}}
output: ${{ steps.run.output }}
`

func TestAPinnedFlowEvaluates(t *testing.T) {
	t.Parallel()
	l := library(t, map[string]string{"ship.yaml": shipFlow, "Lint.YML": lintFlow})
	loaded, err := l.Load("ship")
	if err != nil {
		t.Fatal(err)
	}
	var pinned Pinned
	if err := errors.Join(json.Unmarshal(mustJSON(loaded.Pin()), &pinned), os.RemoveAll(l.Project)); err != nil {
		t.Fatal(err)
	}
	f, err := pinned.Load()
	if err != nil {
		t.Fatal(err)
	}
	var order []string
	for in, s := range f.All() {
		order = append(order, in.Name+"."+s.ID)
	}
	gives(t, "ship.work ship.implement ship.test ship.review ship.each Lint.run ship.signoff ship.thank")(strings.Join(order, " "), nil)
	gives(t, []any{true, true, 90 * time.Minute, Budget{USD: 2.5}, "reviewer"})([]any{f.Project, f.Worktree, f.Timeout, f.Budget, stepOf(f, "thank").Expert}, nil)
	gives(t, `{"type":"object","properties":{"notes":{"type":"array","items":{"type":"string"}},"approved":{"type":"boolean"}},"required":["approved"]}`)(
		string(stepOf(f, "review").Schema), nil)

	inputs, err := f.Bind(json.RawMessage(`{"task": "fix <it>"}`))
	if err != nil {
		t.Fatal(err)
	}
	scope := Scope{Inputs: inputs, Round: 1}
	work := stepOf(f, "work")
	gives(t, 3)(work.Loop.Max.Count(scope))
	gives(t, "Round 1: fix <it>\n[] skipped\n")(stepOf(f, "implement").Prompt.Text(scope))
	gives(t, false)(work.Loop.Until.Holds(scope))

	scope.Steps = map[string]Result{
		"implement": {Status: Completed, Text: "a b; $(c)"},
		"test":      {Status: Completed},
		"review":    {Status: Completed, Agent: "r", Output: json.RawMessage(`{"approved": true, "notes": ["x", "y"]}`)},
	}
	gives(t, Invocation{
		Args: []string{"go", "test", "-count", "010", "a.go", "1.10", "-run=a b; $(c)"}, Env: []string{"ROUND=1", "STRICT=no"}, Stdin: "a b; $(c)",
	})(stepOf(f, "test").Invocation(scope))
	gives(t, true)(work.Loop.Until.Holds(scope))
	gives(t, "Round 2: fix <it>\n[x; y] completed\n")(stepOf(f, "implement").Prompt.Text(Scope{Inputs: inputs, Round: 2, Previous: scope.Steps}))

	gives(t, []any{"a.go", "1.10"})(stepOf(f, "each").ForEach.List(scope))
	gives(t, map[string]any{"file": "1.10", "level": 2, "fix": false})(stepOf(f, "each").Arguments(Scope{Item: "1.10", Index: 1}))

	scope.Steps = map[string]Result{
		"work": {Status: Completed, Rounds: 2, Steps: scope.Steps},
		"each": {Status: Completed, Items: []Result{{Item: "a.go", Output: json.RawMessage(`{"score": 2}`)}, {Item: "b", Output: json.RawMessage(`{"score": 2.5}`)}}},
	}
	gives(t, true)(stepOf(f, "signoff").If.Holds(scope))
	gives(t, "r")(scope.Find(stepOf(f, "thank").Continue).Agent, nil)
	const output = `{"files":["a.go","b"],"worst":2.5}`
	gives(t, Result{Status: Completed, Text: output, Output: json.RawMessage(output)})(f.Result(scope))
}

func TestTemplates(t *testing.T) {
	t.Parallel()
	for template, want := range map[string]string{
		`${{ "${{" }} x }}`:                     "${{ x }}",
		`${{ {a: {b: "}}"}} }}!`:                `{"a":{"b":"}}"}}!`,
		`${{ keys({c: 1, a: 2, b: 3}) }}`:       `["a","b","c"]`,
		`${{ values({c: 1, a: 2, b: 3}) }}`:     `[2,3,1]`,
		`${{ steps.a.output.id }}`:              "9007199254740993",
		`${{ steps.a.output.n % 2 }}${{nil}}.`:  "1.",
		`${{ round(2.6) + steps?.a.output.n }}`: "6",
		`${{ len(steps) }} $HOME {{ other }}`:   "1 $HOME {{ other }}",
	} {
		f := load(t, "steps:\n  a: {prompt: x, schema: object}\n  b:\n    needs: a\n    prompt: |-\n      "+template)
		gives(t, want)(f.Steps[1].Prompt.Text(Scope{Steps: map[string]Result{"a": {Output: json.RawMessage(`{"id": 9007199254740993, "n": 3.0}`)}}}))
	}
}

func TestQuotes(t *testing.T) {
	t.Parallel()
	f := load(t, `steps: {a: {command: [x, 'C:\Users', "C:\\Users", "\u00e9\x41\"", "test:unit"]}}`)
	gives(t, []string{"x", `C:\Users`, `C:\Users`, `éA"`, "test:unit"})(f.Steps[0].Argv(), nil)
}

func TestAFaultWhileRunningNamesItsLine(t *testing.T) {
	t.Parallel()
	f := load(t, "steps:\n  a: {command: [x], schema: object}\n  b:\n    needs: a\n    if: steps.a.output.go\n    prompt: ${{ split(steps.a.text, ',')[5] }}")
	_, condition := f.Steps[1].If.Holds(Scope{})
	_, prompt := f.Steps[1].Prompt.Text(Scope{})
	_, prose := f.Steps[0].Decode("{} done")
	_, misfit := f.Steps[0].Decode("[]")
	for want, err := range map[string]error{
		"main.yaml:5: `steps.a.output.go` must give true or false, and gave `null`": condition,
		"main.yaml:6: `split(steps.a.text, ',')[5]`: index out of range":            prompt,
		"is not one JSON value": prose,
		"does not fit":          misfit,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWhatAModelWritesStaysOneValue(t *testing.T) {
	t.Parallel()
	s := load(t, `inputs: {secret: string}
steps:
  a: {prompt: x}
  b: {needs: a, command: [echo, "${{ steps.a.text }}", "<${{ steps.a.text }}>"], env: {V: "${{ steps.a.text }}"}, stdin: "${{ steps.a.text }}"}
`).Steps[1]
	pieces := []string{"${{ inputs.secret }}", "${{", "}}", " ", "\n", "'", `"`, "$(id)", "`", ";", "[1, 2]", `\`, "é", "null"}
	random := rand.New(rand.NewPCG(7, 7))
	for range 500 {
		random.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
		text := strings.Join(pieces[:random.IntN(6)], "")
		gives(t, Invocation{Args: []string{"echo", text, "<" + text + ">"}, Env: []string{"V=" + text}, Stdin: text})(
			s.Invocation(Scope{Inputs: map[string]any{"secret": "leaked"}, Steps: map[string]Result{"a": {Text: text}}}))
	}
}

func TestInputs(t *testing.T) {
	t.Parallel()
	f := load(t, `inputs:
  task: {type: string, description: What to do}
  level: {enum: [low, high], default: low}
  n: {type: integer, minimum: 1, default: 1}
  share: {type: number, default: 0.50}
  dry: {type: boolean, default: False}
  ids: {type: array, items: integer, default: []}
  more: {type: object, default: {}}
steps: {a: {prompt: x}}`)
	bind := func(words string) (map[string]any, error) {
		given, err := f.ParseInputs(strings.Fields(words))
		if err != nil {
			return nil, err
		}
		return f.Bind(given)
	}
	gives(t, map[string]any{"task": "010=no", "level": "low", "n": 4, "share": 0.5, "dry": true, "ids": []any{1, 2, 3}, "more": map[string]any{"a": 1}})(
		bind(`task=010=no n=4 dry=true ids=1 ids=[2,3] more={"a":1}`))
	decoded, err := f.DecodeInputs("in.yaml", "task: 1.10\nshare: 1.10\nids: [7]")
	gives(t, `{"task":"1.10","share":1.1,"ids":[7]}`)(string(decoded), err)
	for words, want := range map[string]string{
		"":                  "needs the input task: What to do",
		"task":              "write NAME=VALUE",
		"tsak=x":            "did you mean task?",
		"task=x task=y":     "given twice",
		"task=x n=1.5":      "n must be an integer",
		"task=x n=010":      "n must be an integer",
		"task=x n=0":        "minimum",
		"task=x share=1,5":  "share must be a number",
		"task=x dry=maybe":  "true or false",
		"task=x level=hihg": "did you mean high?",
		"task=x more={a:1}": "an object in JSON",
		`task=x ids=["a"]`:  "input ids cannot be",
	} {
		if _, err := bind(words); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", words, err, want)
		}
	}
	for _, given := range []string{`[]`, `{"task": 1}`, `{"task": null}`, `{"task": "x", "other": 1}`, `{"task": "x"} {}`} {
		if _, err := f.Bind(json.RawMessage(given)); err == nil {
			t.Errorf("%s was accepted", given)
		}
	}
}
