package expert

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

var known = Known{Harnesses: []string{"claude", "codex", "gemini"}, Skills: func() []string { return []string{"style"} }}

// write makes files, which are named from dir.
func write(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func load(t *testing.T, files map[string]string) Set {
	t.Helper()
	return Load([]Root{{Dir: write(t, t.TempDir(), files)}}, known)
}

func front(fields string) string { return "---\n" + fields + "\n---\nWork.\n" }

func refused(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want it to hold %q", err, part)
		}
	}
}

const clean = `---
description: Reviews: style #1, and tests
harness: codex
model: 5.10
fallbacks: [claude, gemini]
permission: no-shell
deny: ["shell:echo a, b", "edit:{a,b}.go"]
tools: [read, shell, other:docs_*]
skills: [style]
mcp:
  docs: {command: [serve, 1.10], env: {PIN: 007}}
---
Review it.

---
Café.
`

func TestAFileAsPeopleSaveIt(t *testing.T) {
	want := Expert{
		Name: "code-review", Description: "Reviews: style #1, and tests", Harness: "codex", Model: "5.10",
		Fallback: []string{"claude", "gemini"}, Permission: "no-shell", Deny: []string{"shell:echo a, b", "edit:{a,b}.go"},
		Tools: []string{"read", "shell", "other:docs_*"}, Skills: []string{"style"}, Instructions: "Review it.\n\n---\nCafé.",
		MCP: map[string]Server{"docs": {Command: []string{"serve", "1.10"}, Env: map[string]string{"PIN": "007"}}},
	}
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(with("\n", "\r\n"))
		return text
	}
	const tools = "[read, shell, other:docs_*]"
	for variant, text := range map[string]string{
		"code-review.md": clean, "Code Review.MD": clean, "code-review.markdown": clean,
		"CRLF": with("\n", "\r\n"), "CR": with("\n", "\r"), "BOM": "\ufeff" + clean,
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"blank lines first": "\n \n" + clean, "no last newline": strings.TrimSpace(clean),
		"capitals":        with("harness: codex", "Harness: Codex", "permission: no-shell", "PERMISSION: No_Shell"),
		"spaces":          with("harness: codex", "harness :\tcodex  ", "model: ", "model:", "---\ndesc", "--- \ndesc"),
		"comments":        with("harness: codex", "# who\nharness: codex # for now", tools, tools+" # few, and safe"),
		"quotes":          with("codex", `"codex"`, "5.10", "'5.10'"),
		"singular":        with("fallbacks", "fallback"),
		"its own name":    with("harness:", "name: Code Review\nharness:"),
		"commas":          with(tools, "Read, Grep, Bash, other:docs_*"),
		"dashes":          with(tools, "\n  - read # looks\n\n  - 'shell'\n  - other: docs_*"),
		"dashes, flush":   with(tools, "\n- read\n# and\n- shell\n- other:docs_*"),
		"brackets, apart": with(tools, "[\n\tread,\n\tshell, # why, indeed\n\t\"other:docs_*\",\n]"),
	} {
		name := "code-review.md"
		if isMarkdown(variant) {
			name = variant
		}
		set := load(t, map[string]string{"experts/" + name: text})
		got, err := set.Expert("Code-Review")
		got.Path = ""
		if diff := cmp.Diff(want, got); diff != "" || err != nil || len(set.Problems) > 0 {
			t.Errorf("%s: %v %v (-want +got):\n%s", variant, err, set.Problems, diff)
		}
	}
}

func TestAFaultIsNamedWithItsLineAndSparesTheOthers(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(clean)
	for text, want := range map[string]string{
		front("permision: readonly"):                             `:2: unknown key "permision"; did you mean "permission"?`,
		front("model: a\nModel: a"):                              ":3: model is set on line 2 already",
		front("fallback: a\nfallbacks: b"):                       ":3: fallbacks is set on line 2 already",
		front("permission: read"):                                `:2: permission cannot be "read"; did you mean "readonly"?`,
		front("mode: true"):                                      `:2: mode cannot be "true"`,
		front("model: [a, b]"):                                   ":2: model is a list or a table",
		front("harness:\n  name: codex"):                         ":2: harness is a list or a table",
		front("model: --yolo"):                                   `:2: model cannot be "--yolo"`,
		front("model: “a”"):                                      ":2: model has curly",
		front("description:\n  - a"):                             ":2: description is a list",
		front("model: a # b\n  permission: readonly"):            ":2: model goes on over the next line",
		front("description: a\n  Permission: readonly"):          ":3: the indent makes this field part of the description",
		front("tools:\n  - read\n  permission: readonly"):        ":2: tools has no dash on line 4",
		front("tools: [read]\n  permission: readonly"):           ":2: tools does not end with ]",
		front("tools:"):                                          ":2: tools has no value",
		front("tools: {read: true}"):                             ":2: tools is a table",
		front("tools:\n# a\n  - read\n  - shel"):                 `:5: tools has no "shel"`,
		front("tools: [shell:git *]"):                            ":2: tools cannot narrow shell",
		front("deny: [rm]"):                                      ":2: deny is wrong",
		front("mcp:\n  a:\n    comand: [x]"):                     ":4: mcp is wrong",
		front("mcp:\n  a:\n    command: x y"):                    ":4: mcp is wrong",
		front("mcp:\n  a:\n    command: [\"C:\\Users\\x.exe\"]"): ":4: mcp is wrong: a backslash",
		front("mcp:\n  a: {command: [npm, test:unit]}"):          ":3: mcp is wrong: \"test:unit\"",
		front("mcp:\n  a:\n    command: [x\ty]"):                 ":4: mcp is wrong: a tab",
		front("mcp:\n  a: {}"):                                   "either a command",
		"---\nmodel: a\n":                                        ":1: the front matter that starts on line 1 is never closed",
		"# Title\n" + front("permission: readonly"):              ":3: this field is not in front matter",
		"+++\npermission = 'readonly'\n+++\n":                    ":2: this field is not in front matter",
		"---\n---\npermission: readonly\n":                       ":3: this field is below the front matter",
		front("description: caf\xe9"):                            ":2: it is not UTF-8",
		wide:                                                     ":1: it is not UTF-8",
		"\n":                                                     ":1: it is empty",
		strings.Repeat("x", 1<<20+1):                             "over the limit of 1 MiB",
	} {
		set := load(t, map[string]string{"experts/bad.md": text, "experts/good.md": "Only prose."})
		_, err := set.Expert("bad")
		refused(t, err, "bad.md", want)
		if good, _ := set.Expert("good"); good.Instructions != "Only prose." {
			t.Errorf("beside %.80q, got %+v", text, good)
		}
	}
}

func TestFilesThatAreNotQuiteExperts(t *testing.T) {
	set := load(t, map[string]string{
		"experts/a.md.txt": clean, "experts/b.yaml": clean, "experts/c d.md": clean, "experts/c-d.md": clean, "experts/none.md": clean,
		"experts/e.md": front("harness: codx\nallow: [shell]"), "experts/e.md~": "", "experts/._e.md": "", "experts/README.md": "",
	})
	for name, want := range map[string]string{"a": "experts/NAME.md", "b": "not read", "c-d": "the same name", "none": "rename", "ee": `mean "e"`} {
		_, err := set.Expert(name)
		refused(t, err, want)
	}
	if len(set.Experts) != 1 || len(set.Problems) != 6 {
		t.Errorf("got %+v, want e with two warnings, and four errors", set)
	}
}

func TestTheNearestFileHidesTheOthersEvenIfBroken(t *testing.T) {
	top := write(t, t.TempDir(), map[string]string{
		"home/experts/a.md": "home", "home/experts/b.md": "home", "home/experts/c.md": "home", "main/.reins/experts/d.md": "main",
		"copy/.reins/experts/a.md": "top", "copy/sub/.reins/experts/a.md": "sub", "copy/.reins/experts/b.md": front("x: y"),
	})
	top, _ = filepath.EvalSymlinks(top)
	in := func(name string) string { return filepath.Join(top, name) }
	if err := os.Symlink(in("home/experts/c.md"), in("copy/.reins/experts/link.md")); err != nil {
		t.Fatal(err)
	}
	set := Load(Roots(in("copy/sub"), in("copy"), in("main"), in("home")), known)
	got := map[string][]any{}
	for _, e := range set.Experts {
		got[e.Name] = []any{e.Instructions, e.Project}
	}
	if diff := cmp.Diff(map[string][]any{"a": {"sub", true}, "c": {"home", false}, "d": {"main", true}}, got); diff != "" {
		t.Error(diff)
	}
	_, err := set.Expert("link")
	refused(t, err, "replace the link with a copy")
}

func TestTeams(t *testing.T) {
	team := func(members string) string { return front("lead: Boss\nmembers: " + members) }
	set := load(t, map[string]string{
		"experts/boss.md": "Lead.", "experts/coder.md": front("tools: []\nfallbacks: []"), "experts/bad.md": front("x: y"),
		"teams/inner.md": team("coder"), "teams/outer.md": team("\n  Back End: coder\n  qa: inner"), "teams/flat.md": team("{back end: coder, qa: inner}"),
		"teams/x.md": team("[y]"), "teams/y.md": team("[coder, z]"), "teams/z.md": team("[x]"), "teams/self.md": team("[self]"),
		"teams/typo.md": team("\n  - boss\n  - codr"), "teams/twice.md": team("[coder, Coder]"), "teams/hurt.md": team("[bad]"),
		"teams/alone.md": front("lead: boss"), "teams/led.md": front("lead: inner\nmembers: coder"),
	})
	for _, name := range []string{"outer", "flat"} {
		got, err := set.Team(name)
		if diff := cmp.Diff([]Member{{Name: "back-end", Expert: "coder"}, {Name: "qa", Team: "inner"}}, got.Members); diff != "" || got.Lead != "boss" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
	for name, want := range map[string]string{
		"x": "x → y → z → x", "y": "x → y → z → x", "z": "z.md:3: the teams contain each other", "self": "self → self",
		"typo": `typo.md:5: there is no expert or team "codr"; did you mean "coder"?`, "twice": "coder is a member already",
		"hurt": "the expert bad cannot be used", "alone": "needs a lead and members", "led": "led.md:2: the lead must be an expert",
	} {
		_, err := set.Team(name)
		refused(t, err, want)
	}

	var pinned Set
	if text, err := json.Marshal(set); err != nil || json.Unmarshal(text, &pinned) != nil || !cmp.Equal(set, pinned) {
		t.Errorf("JSON loses something: %v\n%s", err, cmp.Diff(set, pinned))
	}
}

// Wherever a stray character lands, the file is refused or keeps its limit.
func TestNoSlipOfTheKeyboardLiftsAPermission(t *testing.T) {
	const slips = " \t\n:-,'\"[]{}|>*&!x"
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for range 1000 {
		at := random.IntN(strings.Index(clean, "Review it"))
		text := clean[:at] + string(slips[random.IntN(len(slips))]) + clean[at:]
		set := Load([]Root{{Dir: write(t, dir, map[string]string{"experts/a.md": text})}}, known)
		if e, err := set.Expert("a"); err == nil && (e.Permission != "no-shell" || e.Tools == nil) {
			t.Fatalf("got %+v from\n%s", e, text)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{0, 20} {
		b.Run(fmt.Sprint(n, " experts"), func(b *testing.B) {
			files := map[string]string{}
			for i := range n {
				files[fmt.Sprintf(".reins/experts/e%d.md", i)] = clean
			}
			dir := write(b, b.TempDir(), files)
			for b.Loop() {
				Load(Roots(dir, dir, dir, b.Name()), known)
			}
		})
	}
}
