package spec

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/label"
)

var (
	flowKeys   = []string{"description", "inputs", "steps", "output", "worktree", "labels", "concurrency", "timeout", "budget"}
	budgetKeys = []string{"usd", "tokens"}
)

// foreignKeys are what other tools call ours.
var foreignKeys = map[string]string{
	"run": "command", "script": "command", "depends_on": "needs", "after": "needs", "when": "if", "condition": "if",
	"jobs": "steps", "uses": "flow", "agent": "expert", "matrix": "for_each", "continue_on_error": "allow_failure",
	"output": "schema", "outputs": "output", "retry": "retries", "cwd": "dir", "cost": "usd", "max_cost": "usd",
	"name": "description", "inputs": "with", "session": "continue", "runs_on": "labels", "tags": "labels",
}

// A reader makes a flow of one file. It goes on after a fault, to report them all.
type reader struct {
	report
	project bool
	loader  *loader
	steps   map[string]*Step
	nodes   map[*Step]*node
}

func (r *reader) flow(source Source) *Flow {
	root := decodeYAML(source.Text, &r.report)
	if root == nil || !r.keys("a flow", root, flowKeys) {
		return nil
	}
	f := &Flow{
		Source:      source,
		Description: strings.TrimSpace(r.text(root, "description")),
		Inputs:      r.inputs(root.get("inputs")),
		Worktree:    r.flag(root, "worktree"),
		Labels:      r.labels(root.get("labels")),
		Concurrency: r.count(root, "concurrency", 1),
		Timeout:     r.duration(root, "timeout"),
		Budget:      r.budget(root),
	}
	if root.get("steps") == nil {
		r.add(root.line, "a flow needs steps; `reins init` writes examples")
	}
	f.Steps = r.group(root.get("steps"), nil)

	top := place{names: map[string]*valueType{"inputs": f.inputsType()}, steps: map[string]*Step{}, all: r.steps}
	end := r.bind(f.Steps, top)
	if n := root.get("output"); n != nil {
		f.Output = r.value("output", n, end, nil)
	}
	return f
}

// expect reports whether n is there and has that form, and complains of another.
func (r *reader) expect(what string, n *node, want form) bool {
	if n != nil && n.form != want && n.form != broken {
		r.add(n.line, "%s must be %s, and is %s", what, want, n.form)
	}
	return n != nil && n.form == want
}

// keys is [reader.expect] for a mapping that has only known keys.
func (r *reader) keys(what string, n *node, known []string) bool {
	if !r.expect(what, n, mapping) {
		return false
	}
	for _, f := range n.fields {
		// x-… is the author's own, and a home for anchors.
		if slices.Contains(known, f.key) || strings.HasPrefix(f.key, "x-") {
			continue
		}
		word := strings.ReplaceAll(f.key, "-", "_")
		if ours := foreignKeys[word]; slices.Contains(known, ours) {
			word = ours
		}
		r.add(f.line, "unknown key %.40q in %s%s", f.key, what, suggest(word, known))
	}
	return true
}

// text returns a key's value as it was typed, or "".
func (r *reader) text(in *node, key string) string {
	if n := in.get(key); r.expect(key, n, scalar) {
		return n.text
	}
	return ""
}

// word is [reader.text] for what must be known before anything runs.
func (r *reader) word(in *node, key string) string {
	n := in.get(key)
	if !r.expect(key, n, scalar) {
		return ""
	}
	switch word := strings.TrimSpace(n.text); {
	case word == "":
		r.add(n.line, "%s is empty: give it a value, or remove it", key)
	case strings.Contains(word, opening):
		r.add(n.line, "%s cannot have ${{ }}, since it is checked before anything runs: write it out", key)
	default:
		return word
	}
	return ""
}

// typed returns a key's value if it is a t that is ok, and otherwise nil.
func typed[T any](r *reader, in *node, key string, t *valueType, want string, ok func(T) bool) (v T) {
	word := r.word(in, key)
	if word == "" {
		return v
	}
	parsed, valid := parseScalar(word, t)
	if whole, is := parsed.(int); is && t.is("number") {
		parsed = float64(whole)
	}
	if value, is := parsed.(T); valid && is && ok(value) {
		return value
	}
	r.add(in.get(key).line, "%s must be %s, and is %s", key, want, clip(word))
	return v
}

func (r *reader) flag(in *node, key string) bool {
	return typed(r, in, key, booleanType, "true or false", func(bool) bool { return true })
}

func (r *reader) count(in *node, key string, least int) int {
	want := "a whole number"
	if least > 0 {
		want += " above 0"
	}
	return typed(r, in, key, integerType, want, func(n int) bool { return n >= least })
}

func (r *reader) duration(in *node, key string) (d time.Duration) {
	typed(r, in, key, stringType, "a time such as 90s, 10m or 1h30m", func(word string) bool {
		d, _ = time.ParseDuration(word)
		return d > 0
	})
	return d
}

func (r *reader) budget(in *node) Budget {
	n := in.get("budget")
	if n != nil && (n.form == scalar || n.form == mapping && n.fields == nil) {
		r.add(n.line, "budget needs a unit: write {usd: 5} or {tokens: 200000}")
		return Budget{}
	}
	if !r.keys("budget", n, budgetKeys) {
		return Budget{}
	}
	return Budget{
		USD:    typed(r, n, "usd", numberType, "a number above 0", func(usd float64) bool { return usd > 0 }),
		Tokens: int64(r.count(n, "tokens", 1)),
	}
}

// labels reads a list of them, or one alone.
func (r *reader) labels(n *node) (labels []string) {
	if n == nil {
		return nil
	}
	items := []*node{n}
	if n.form == list {
		items = n.items
	}
	for _, item := range items {
		switch {
		case item.form == mapping:
			r.add(item.line, "labels is a list of words: write [gpu, region=eu]")
		case !r.expect("a label", item, scalar):
		case strings.Contains(item.text, opening):
			r.add(item.line, "a label cannot have ${{ }}, since it is needed before anything runs: write it out, or pass --label")
		default:
			if err := label.Check(item.text); err != nil {
				r.add(item.line, "%v", err)
			}
			labels = append(labels, item.text)
		}
	}
	return labels
}

const identifierPattern = `^[A-Za-z_][A-Za-z0-9_]{0,63}$`

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(identifierPattern) })

// name checks a key that expressions or commands will refer to.
func (r *reader) name(what string, f field) {
	if identifier().MatchString(f.key) {
		return
	}
	fix := "use up to 64 letters, digits and _, and no digit first"
	if better := strings.NewReplacer("-", "_", " ", "_", ".", "_").Replace(f.key); identifier().MatchString(better) {
		fix = "write " + better
	}
	r.add(f.line, "%.70q cannot be the name of %s: %s", f.key, what, fix)
}

// choice is a word that a harness is given.
func (r *reader) choice(in *node, key string) string {
	word, err := expert.Argument(r.word(in, key))
	if err != nil {
		r.add(in.get(key).line, "%s %v", key, err)
	}
	return word
}
