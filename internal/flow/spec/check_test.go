package spec

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"golang.org/x/text/encoding/unicode"

	"github.com/reins/reins/internal/shape"
)

// In these files, a line that ends in `#! TEXT` must be blamed with that text, and no other line may be.
var faulty = map[string]string{
	"keys": `dscrption: x #! did you mean description?
x-mine: ok
timeout: 10 #! such as 90s
worktree: no #! true or false
concurrency: 010 #! whole number
budget: {cost: 1} #! did you mean usd?
steps:
  a:
    promt: x #! did you mean prompt?
  b:
    prompt: x
    depends-on: a #! did you mean needs?
    env: {A: b} #! takes no env
    loop: {max: 1} #! repeats a group
    prompt: y #! on line 11
    output: string #! did you mean schema?
  c: {prompt: x, command: [y]} #! both prompt and command
  d: {needs: a} #! does nothing
  run-tests: {prompt: x} #! write run_tests
  e: {prompt: x, retries: -1} #! whole number
  f: {prompt: x, budget: 5} #! needs a unit
  g: {prompt: [x]} #! is a list
  h: #! is empty
  i: {prompt: x, concurrency: 2} #! has none
  j: {steps: {a: {prompt: x}}} #! on line 8 already
  k: {steps: [{prompt: x}]} #! no dashes
  l:
    prompt: Fix bug #12 #! drops "#12"`,
	"labels": `labels:
  - gpu
  - region=eu
  - two words #! cannot be a label
  - region: eu #! write [gpu, region=eu]
  - ${{ inputs.where }} #! pass --label
  - [gpu] #! is a list
runs-on: gpu #! did you mean labels?
steps:
  a: {prompt: x, labels: gpu} #! unknown key`,
	"names": `steps:
  a: {expert: nobody, prompt: x} #! no expert nobody
  b: {team: nobody, prompt: x} #! no team nobody
  c: {harness: nobody, prompt: x} #! no harness nobody
  d: {flow: lnit} #! did you mean lint?
  e: {expert: reviewer, team: crew, prompt: x} #! keep one
  f: {harness: "${{ inputs.h }}", prompt: x} #! write it out
  g: {permission: root, prompt: x} #! unknown permission`,
	"cycles": `steps:
  a: {needs: c, prompt: x}
  b: {needs: a, prompt: x} #! a -> c -> b -> a
  c: {needs: b, prompt: x}
  d: {needs: d, prompt: x} #! d -> d
  e: {flow: main} #! main -> main
  f: {needs: "a, b", prompt: x} #! write [a, b]
  g: {steps: {inner: {needs: a, prompt: x}}} #! move the need to its group
  h: {needs: inner, prompt: x} #! inside g
  i: {needs: [a, absent], prompt: x} #! no step "absent"`,
	"references": `inputs: {task: string}
steps:
  review:
    prompt: |
      Fine: ${{ inputs.task }}
      ${{ inputs.tsak }} #! did you mean task?

      ${{ task }} #! inputs.task
      {{ inputs.task }} #! would stay text
      ${{ item }} #! for_each
      ${{ previous.review.text }} #! loop
      ${{ round }} #! only in the steps of a loop
      ${{ now() }} #! unknown name now
      ${{ 1 + }} #! unexpected
      ${{ inputs.task #! no closing
    schema: {properties: {approved: boolean, notes: {type: array, items: {properties: {file: string}}}}}
  a: {prompt: "${{ steps.review.text }}"} #! not among the needs
  b: {needs: review, prompt: "${{ steps.review.output.aproved }}"} #! did you mean approved?
  c: {needs: b, prompt: "${{ steps.b.output }}"} #! give the step a schema
  d: {needs: c, prompt: "${{ steps.reveiw.text }}"} #! did you mean review?
  e: {needs: c, for_each: steps.review.output.notes, prompt: "${{ item.fiel }}"} #! did you mean file?
  f: {needs: e, prompt: "${{ steps.e.text }}"} #! steps.e.items
  g: {needs: e, prompt: "${{ map(steps.e.items, .item.nope) }}"} #! no field "nope"
  h: {steps: {inner: {prompt: x}}}
  i: {needs: h, prompt: "${{ steps.inner.text }}"} #! steps.h.steps.inner
  j: {needs: h, if: steps.h.state == "success", prompt: x} #! is never "success"
  k: {needs: h, continue: inner, prompt: x} #! write h.inner
  l: {needs: h, worktree: h.inner, command: [x]}
  m: {needs: l, continue: l, prompt: x} #! has no session
  n: {worktree: a, prompt: x} #! not among the needs
  o: {worktree: true, command: [x]} #! only a turn
  p: {needs: e, worktree: e, prompt: x} #! once for each item
  q: {needs: a, for_each: [1], steps: {r: {continue: a, prompt: x}}} #! every item
output: ${{ steps.a.exit_code }} #! no field "exit_code"`,
	"types": `inputs:
  task: string
  a: strng #! did you mean string?
  b: {type: integer, default: many} #! must be an integer
  c: {description: x} #! needs a type
  d: {type: string, required: true} #! unless it has a default
  e: {enum: [x, y], default: z} #! the default of input e
steps:
  a: {if: inputs.task, prompt: x} #! must be a boolean
  b: {if: inputs.task > 1, prompt: x} #! mismatched types
  c: {for_each: inputs.task, prompt: x} #! must be an array
  d: {if: "${{ true }} && ${{ true }}", prompt: x} #! one expression
  e: {loop: {until: steps.f.ok}, steps: {f: {prompt: x}}} #! until and max
  g: {loop: {until: "true", max: 0}, steps: {h: {prompt: x}}} #! above 0
  i: {flow: lint, with: {file: x, level: "${{ inputs.task }}"}} #! must be an integer
  j: {flow: lint, with: {file: x}} #! needs the input level
  k: {flow: lint, with: {file: x, level: 1, fxi: true}} #! did you mean fix?
  l: {needs: k, if: steps.k.output.score, prompt: x} #! is a number
  m: {prompt: x, schema: {requierd: [a]}} #! did you mean required?
  n: {prompt: x, schema: {properties: {ok: boolean}, required: [okay]}} #! not among the properties
  o: {prompt: x, schema: {pattern: "("}} #! cannot be used
  p: {command: go test ./...} #! write [go, test, ./...]
  q: {command: [go test]} #! write [go, test]
  r: {command: [x], dir: ../up} #! within the workspace`,
	"two documents":  "steps: {a: {prompt: x}}\n---\nsteps: {b: {prompt: x}} #! second YAML document",
	"a tab":          "steps:\n\ta: {prompt: x} #! no tabs",
	"a tag":          "steps:\n  a:\n    if: !inputs.x #! in quotes\n    prompt: x",
	"a spaced tag":   "steps:\n  a:\n    if: ! inputs.x #! in quotes\n    prompt: x",
	"a backslash":    "steps:\n  a:\n    prompt: \"C:\\Users\\somebody\" #! single quotes",
	"an inner tab":   "steps:\n  a:\n    prompt: one\ttwo #! would be dropped",
	"an inner colon": "steps:\n  a: {command: [npm, run, test:unit]} #! in quotes",
	"no anchor":      "steps:\n  a:\n    command: [ls, *.go] #! in quotes",
	"bare template":  "steps:\n  a:\n    command: [echo, ${{ 1 }}] #! in quotes",
	"a colon":        "steps:\n  a:\n    prompt: Plan: it #! in quotes",
	"Latin-1":        "steps:\n  a: {prompt: caf\xe9} #! save it as UTF-8",
	"no BOM":         "s\x00t\x00 #! save it as UTF-8",
	"empty":          "# nothing #! the file is empty",
	"a list":         "- prompt: x #! must be a mapping",
	"deep":           "steps: " + strings.Repeat("[", 5000) + " #! nested",
	"too large":      "# #! 1 MiB\n" + strings.Repeat("#\n", 1<<19),
	"alias bomb":     "x-bomb: [&a [x,x,x,x,x,x,x,x,x,x]" + bomb("abcdefghijklmnopqrstuvwxyz") + "] #! aliases\nsteps: {a: {prompt: x, for_each: *z}}",
}

func bomb(anchors string) (text string) {
	for i := 1; i < len(anchors); i++ {
		text += fmt.Sprintf(", &%c [%s]", anchors[i], strings.Repeat("*"+anchors[i-1:i]+", ", 10))
	}
	return text
}

func TestEveryFaultIsReportedAtItsLine(t *testing.T) {
	t.Parallel()
	for name, text := range faulty {
		t.Run(name, func(t *testing.T) {
			lines, want := strings.Split(text, "\n"), map[int]string{}
			for i, line := range lines {
				if before, message, ok := strings.Cut(line, " #! "); ok {
					lines[i], want[i+1] = before, message
				}
			}
			_, err := library(t, map[string]string{"main.yaml": strings.Join(lines, "\r\n"), "lint.yaml": lintFlow}).Load("main")
			problems, _ := errors.AsType[Problems](err)
			for _, p := range problems {
				if message, ok := want[p.Line]; !ok || !strings.Contains(p.Message, message) {
					t.Errorf("line %d: got %s; want %q", p.Line, p.Message, message)
				}
				delete(want, p.Line)
			}
			if len(want) > 0 {
				t.Errorf("not reported: %v", want)
			}
		})
	}
}

func TestACalledFlowIsBlamedInItsOwnFile(t *testing.T) {
	t.Parallel()
	l := library(t, map[string]string{
		"a.yaml": "steps: {s: {flow: b}}", "b.yaml": "steps:\n  s: {flow: a}", "twice.yaml": lintFlow, "twice.yml": lintFlow,
	})
	_, err := l.Load("a")
	gives(t, filepath.Join(l.Project, "b.yaml")+":2: flows call each other in a cycle, a -> b -> a: repeat steps with loop instead")(fmt.Sprint(err), nil)
	if _, err := l.Load("twice"); !strings.Contains(fmt.Sprint(err), "twice.yml is the flow twice too") {
		t.Errorf("two files of one name: %v", err)
	}
	if _, err := l.Load("../a"); !errors.Is(err, ErrNotFound) {
		t.Errorf("a path as a name: %v", err)
	}
}

func TestAProjectsFlowHidesTheUsers(t *testing.T) {
	t.Parallel()
	l := library(t, map[string]string{"both.yaml": "steps: 1"})
	l.Home = library(t, map[string]string{"both.yml": lintFlow, "own.yaml": lintFlow, ".#own.yaml": "", "notes.txt": ""}).Project
	entries, err := l.List()
	var got []string
	for _, e := range entries {
		got = append(got, fmt.Sprint(e.Name, " project=", e.Project, " usable=", e.Err == nil))
	}
	gives(t, []string{"both project=true usable=false", "own project=false usable=true"})(got, err)
}

func TestValuesNeverBecomeCode(t *testing.T) {
	t.Parallel()
	check := func(step string) error {
		text := "inputs: {x: string}\nsteps:\n  a: {command: " + strings.ReplaceAll(step, "@", `"${{ inputs.x }}"`) + "}"
		if _, err := (Pinned{{Text: text}}).Load(); err != nil {
			t.Errorf("%s strands a flow that has begun: %v", step, err)
		}
		_, err := library(t, map[string]string{"main.yaml": text}).Load("main")
		return err
	}
	for _, step := range []string{
		`[@]`, `[env, A=b, @]`, `[timeout, 10s, @]`, `[sudo, -u, bob, @]`, `[env, -S, @]`, `[npx, -c, @]`, `[nice, env, @]`,
		`[sh, -c, @]`, `[/bin/bash, -euo, pipefail, -c, "echo ${{ inputs.x }}"]`, `[bash, -c, --, @]`, `[BASH.exe, -lc, @]`, `[sh, @]`,
		`[sudo, -E, sh, -c, @]`, `[docker, run, img, sh, -c, @]`, `[uv, run, python, -c, @]`, `[sudo, -E, python3, -c, @]`, `[anything, bash, -c, @]`,
		`[python3.12, -W, ignore, -c, @]`, `[node, -e, @]`, `[node, -e, code, @]`, `[perl, -ne, code, -e, @]`, `[deno, eval, @]`,
		`[awk, -F, ",", @]`, `[sed, -i, "s/a/${{ inputs.x }}/", f]`, `[cmd, /c, echo, @]`, `[pwsh, -Command, echo, @]`, `[ssh, host, ls, @]`, `[x.BAT, @]`,
		`[sh], stdin: @`, `[bash, -s, a], stdin: @`, `[python, "-"], stdin: @`, `[ssh, host], stdin: @`, `[pwsh], stdin: @`,
		`[x], env: {BASH_ENV: @}`, `[x], env: {LD_PRELOAD: @}`,
		`[xargs, "-I{}", sh, -c, "echo {}"], stdin: @`, `[xargs, -I, "%", python, -c, "f('%')"], stdin: @`, `[flock, f, -c, @]`, `[tmux, new, @]`,
		`[git, -C, web, -c, @, log]`, `[git, rebase, -x, @]`, `[git, rebase, "--exec=${{ inputs.x }}"]`, `[git, submodule, foreach, @]`,
		`[npm, exec, -c, @]`, `[find, ., -exec, @, ";"]`, `[nix-shell, --run, @]`,
	} {
		if err := check(step); err == nil || !strings.Contains(err.Error(), "code") && !strings.Contains(err.Error(), "name the program") {
			t.Errorf("%s: %v", step, err)
		}
	}
	for _, step := range []string{
		`[git, commit, -m, @]`, `[sh, -c, 'echo "$1"', sh, @]`, `[sh, -c, 'echo "$V"'], env: {V: @}, stdin: @`, `[bash, ./x.sh, -c, @]`,
		`[python, x.py, -c, @]`, `[python, -m, pytest, -k, @]`, `[node, -e, code, --, @]`, `[timeout, 10, go, test, @]`, `[grep, python, @]`,
		`[pwsh, -File, x.ps1, @]`, `[sed, s/a/b/], stdin: @`, `[docker, run, img, echo, @]`, `[cat], stdin: @`, `[npm, run, script, @]`,
		`[git, switch, -c, @]`, `[git, cherry-pick, -x, @]`, `[xargs, "-I{}", sh, -c, 'echo "$1"', sh, "{}"], stdin: @`, `[npm, test, --, -c, @]`,
	} {
		if err := check(step); err != nil {
			t.Errorf("%s: %v", step, err)
		}
	}
}

// meaning is all that a test flow says, whatever its file looks like.
func meaning(f *Flow) (text string) {
	for _, s := range f.All() {
		text += fmt.Sprintf("%s %s %q %q %q %s %v\n", s.ID, s.Kind, s.Needs, s.Prompt, s.Argv(), s.Schema, s.Timeout)
	}
	return text
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	const clean = `steps:
  a:
    timeout: 5m
    prompt: |
      Café: "one" # two

      	three
  b:
    timeout: 5m
    needs: [a]
    command: [echo, no, 1.10, 010, 0x1F, 1e3, 1_000, null, ~, 2026-01-02, 12:30, .inf, True, -v, 'it''s', "a\tb"]
`
	const want = `a turn [] "Café: \"one\" # two\n\n\tthree\n" []  5m0s
b command ["a"] "" ["echo" "no" "1.10" "010" "0x1F" "1e3" "1_000" "null" "~" "2026-01-02" "12:30" ".inf" "True" "-v" "it's" "a\tb"]  5m0s
`
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		return text
	}
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"no last newline": strings.TrimSpace(clean), "blank lines": "\n\n" + clean + "\n  \n",
		"markers": "%YAML 1.2\n---\n# about\n" + clean + "...\n", "a last marker": "# about\n---\n" + clean + "---\n",
		"trailing space": strings.ReplaceAll(strings.ReplaceAll(clean, ":\n", ": \n"), "5m\n", "5m \t\n"),
		"tab after key":  strings.ReplaceAll(clean, "timeout: ", "timeout:\t"),
		"anchors":        "x-slow: &slow {timeout: 5m, needs: []}\n" + strings.ReplaceAll(clean, "timeout: 5m", "<<: *slow"),
	} {
		f, err := library(t, map[string]string{"main.yaml": text}).Load("main")
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := meaning(f); got != want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

// survive checks that any text gives a flow that can be pinned, or problems on lines that it has.
func survive(t *testing.T, text string) {
	t.Helper()
	f, err := Pinned{{Name: "main", Text: text}, {Name: "lint", Path: "lint", Text: lintFlow}}.Load()
	if err == nil {
		again, err := f.Pin().Load()
		if err != nil || meaning(again) != meaning(f) {
			t.Fatalf("%v after pinning:\n%s", err, text)
		}
		return
	}
	problems, _ := errors.AsType[Problems](err)
	for _, p := range problems {
		if p.Line < 1 || p.Line > strings.Count(text, "\n")+strings.Count(text, "\r")+2 || p.Message == "" {
			t.Fatalf("%v:\n%s", p, text)
		}
	}
	if len(problems) == 0 {
		t.Fatalf("%v has no line:\n%s", err, text)
	}
}

func FuzzLoad(f *testing.F) {
	marks := []string{"", "\n", " ", "\t", ": ", "- ", "? ", "[", "]", "{", "}", "${{", "}}", `"`, "'", "&a ", "*a", "<<: ", "#", "|", ">", ",", ".", "---\n", "%"}
	seeds := []string{shipFlow, faulty["keys"], faulty["cycles"], faulty["references"], faulty["types"]}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 400 {
		text := seeds[i%len(seeds)]
		for range 1 + random.IntN(2) {
			at := random.IntN(len(text) - 8)
			text = text[:at] + marks[random.IntN(len(marks))] + text[at+random.IntN(8):]
		}
		f.Add(text)
	}
	f.Add("name: a #\r\r\r\rb:") // a lone CR ends a line too
	f.Fuzz(survive)
}

var update = flag.Bool("update", false, "write docs/flow.schema.json")

func TestThePublishedSchemaIsTrueToTheParser(t *testing.T) {
	t.Parallel()
	const path = "../../../docs/flow.schema.json"
	if *update {
		if err := os.WriteFile(path, JSONSchema(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	published, err := os.ReadFile(path)
	if err != nil || string(published) != string(JSONSchema()) {
		t.Fatalf("%s is stale (%v): run this test with -update", path, err)
	}
	if strings.Contains(string(published), `"description": ""`) {
		t.Error("a key is not described")
	}
	schema, err := shape.Compile(published)
	if err != nil {
		t.Fatal(err)
	}
	agree := func(text string) {
		t.Helper()
		data, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		v, _ := decodeJSON(data)
		_, parser := Pinned{{Text: text}, {Name: "lint", Text: lintFlow}, {Name: "one", Text: "steps: {a: {prompt: x}}"}}.Load()
		if editor := schema.Check(v); (editor == nil) != (parser == nil) {
			t.Errorf("the schema says %v, and the parser %v:\n%s", editor, parser, text)
		}
	}
	agree(shipFlow)
	values := map[string]string{
		"description": "x", "needs": "[first]", "if": "1 < 2", "for_each": "[1]", "allow_failure": "true", "timeout": "1m", "retries": "0",
		"concurrency": "2, for_each: [1]", "budget": "{usd: 0.5}", "worktree": "first", "prompt": "x", "expert": "x", "team": "x",
		"harness": "x", "model": "x", "effort": "x", "permission": "readonly", "schema": "string", "continue": "first", "fresh": "true",
		"command": "[x]", "env": "{A: 1}", "stdin": "x", "dir": "x", "rerun": "true", "approval": "x", "flow": "one", "with": "{}",
		"steps": "{b: {prompt: x}}", "loop": "{until: round > 1, max: 2}", "x-note": "1", "other": "1",
	}
	for _, k := range kinds {
		for _, key := range append(stepKeys(), "x-note", "other") {
			for _, value := range []string{values[key], "[[]]"} {
				step := map[string]string{k.key: values[k.key], "needs": "first"}
				step[key] = value
				var pairs []string
				for _, key := range sortedKeys(step) {
					pairs = append(pairs, key+": "+step[key])
				}
				agree("steps:\n  first: {prompt: x}\n  a: {" + strings.Join(pairs, ", ") + "}")
			}
		}
	}
}

func TestTheDocsExamplesPassTheCheck(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/flow-files.md")
	examples := strings.Split(string(page), "```yaml\n")[1:]
	if err != nil || len(examples) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	for _, example := range examples {
		text, _, _ := strings.Cut(example, "```")
		load(t, text)
	}
	for _, key := range append(stepKeys(), flowKeys...) {
		if !strings.Contains(string(page), "`"+key+"`") {
			t.Errorf("%s is not documented", key)
		}
	}
}

func chain(steps int) string {
	lines := []string{"steps:\n  s0: {prompt: x}\n"}
	for i := 1; i < steps; i++ {
		lines = append(lines, fmt.Sprintf("  s%d: {needs: s%d, prompt: 'after ${{ steps.s%[2]d.text }}'}\n", i, i-1))
	}
	return strings.Join(lines, "")
}

func BenchmarkLoadAChainOf100(b *testing.B) {
	text := chain(100)
	for b.Loop() {
		load(b, text)
	}
}

func BenchmarkPrompt(b *testing.B) {
	prompt, scope := load(b, chain(100)).Steps[99].Prompt, Scope{Steps: map[string]Result{"s98": {Text: "x"}}}
	for b.Loop() {
		if text, err := prompt.Text(scope); text != "after x" {
			b.Fatal(text, err)
		}
	}
}

func TestAModelIsNoFlag(t *testing.T) {
	t.Parallel()
	for _, field := range []string{"model: --yolo", `effort: 'low" sandbox="off'`} {
		if _, err := (Pinned{{Text: "steps:\n  a:\n    prompt: p\n    " + field}}).Load(); err == nil || !strings.Contains(err.Error(), "write a name") {
			t.Errorf("%s: %v", field, err)
		}
	}
}

func TestAFlowThatIsNoRegularFileIsNotRead(t *testing.T) {
	t.Parallel()
	l := library(t, nil)
	if err := os.Symlink(os.DevNull, filepath.Join(l.Project, "main.yaml")); err != nil {
		t.Fatal(err)
	}
	if _, err := l.Load("main"); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Error(err)
	}
}
