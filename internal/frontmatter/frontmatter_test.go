package frontmatter

import (
	"strconv"
	"strings"
	"testing"
)

func parse(t *testing.T, text string) Document {
	t.Helper()
	doc, err := Parse(text)
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return doc
}

func TestText(t *testing.T) {
	for _, tt := range []struct{ fields, want string }{
		{"d: plain", "plain"},
		{"d: Use when: asked", "Use when: asked"},
		{"d: Ends with a colon:", "Ends with a colon:"},
		{"d: C# and F#", "C# and F#"},
		{"d: 1.10", "1.10"},
		{"d: 007", "007"},
		{"d: no", "no"},
		{"d: 2024-01-02", "2024-01-02"},
		{"d: [TODO: fill in] later", "[TODO: fill in] later"},
		{"d: *Bold* and `code`", "*Bold* and `code`"},
		{"d: @mentions, 100%", "@mentions, 100%"},
		{"d: > 5 files", "> 5 files"},
		{"d: a --- b", "a --- b"},
		{"d:tight", "tight"},
		{"D :\tspaced \t", "spaced"},
		{"d:\u00a0pasted", "pasted"},
		{`"d": quoted key`, "quoted key"},
		{`d: "a: \"b\" #c \u00e9" # comment`, `a: "b" #c é`},
		{`d: 'it''s'`, "it's"},
		{`d: 'it's'`, "'it's'"},
		{`d: "PDF" or "Word"`, `"PDF" or "Word"`},
		{`d: "C:\Users\me"`, `C:\Users\me`},
		{`d: "null"`, "null"},
		{"d: \"one\n  two: three\"", "one two: three"},
		{"d: one\n  two: three\n\n  four", "one two: three four"},
		{"d: one\n\ttwo", "one two"},
		{"d:\n  below", "below"},
		{"d: # comment\n  'below'", "below"},
		{"d: >-\n  one\n  two # three", "one two # three"},
		{"d: | # comment\n  one\n  # two\n  ---\n  three", "one\n# two\n---\nthree"},
		{"d: >\n\tone\n\ttwo", "one two"},
		{"d: >\n    one\n  two", "one two"},
		{"d: one\n# comment", "one"},
		{"d: same\nd: same", "same"},
		{"other: [a, {\nd: kept", "kept"},
		{"tools:\n- a\n- b\nlist: [\n  a\n]\nd: kept", "kept"},
		{"metadata:\n  d: nested", ""},
		{"d:", ""},
		{"d: ~", ""},
		{"d: null", ""},
		{"d: >", ""},
	} {
		doc := parse(t, "---\nfirst: 1\n"+tt.fields+"\nlast: 2\n---\nbody\n")
		got, ambiguous, err := doc.Text("d")
		if last, _ := doc.Word("last"); got != tt.want || ambiguous || err != nil || last != "2" || doc.Body != "body" {
			t.Errorf("%q: Text = %q, %v, %v, last %q, body %q; want %q", tt.fields, got, ambiguous, err, last, doc.Body, tt.want)
		}
	}
}

func TestComments(t *testing.T) {
	doc := parse(t, "---\nd: Use style #3\ntag: #urgent\nOn_Off: Yes # really\n---")
	for key, want := range map[string]string{"d": "Use style #3", "tag": "#urgent"} {
		if got, ambiguous, err := doc.Text(key); got != want || !ambiguous || err != nil {
			t.Errorf("Text(%s) = %q, %v, %v; want %q, ambiguous", key, got, ambiguous, err, want)
		}
	}
	if got, _ := doc.Word("d"); got != "Use style" {
		t.Errorf("Word = %q, want no comment", got)
	}
	if got, err := doc.Bool("on-off"); !got || err != nil {
		t.Errorf("Bool = %v, %v; want true", got, err)
	}
}

func TestFences(t *testing.T) {
	for _, tt := range []struct{ text, d, body string }{
		{"\n \n---  \nd: x\n---\t\n\n    code\n---\nmore\n\n", "x", "    code\n---\nmore"},
		{"---\nd: x\n...\nbody", "x", "body"},
		{"----\nd: x\n-----\nbody", "x", "body"},
		{"  ---\n  d: x\n    y\n  ---\nbody", "x y", "body"},
		{"---\n\n  d: x\n  e: y\n---", "x", ""},
		{"---\n---\nbody", "", "body"},
		{"# Title\n---\nd: x\n---", "", "# Title\n---\nd: x\n---"},
		{"", "", ""},
	} {
		doc := parse(t, tt.text)
		if d, _ := doc.Word("d"); d != tt.d || doc.Body != tt.body || doc.HasFrontMatter == (tt.text == tt.body) {
			t.Errorf("%q: d = %q in %+v; want %q and body %q", tt.text, d, doc, tt.d, tt.body)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, tt := range []struct{ text, want string }{
		{"\n---\nd: x\n", "starts on line 2 is never closed"},
		{"---\nd: x\n\n# Title\n\nProse.\n\n---\nMore.", `line 6 is not "key: value"`},
		{"---\nd: x\n# Steps\n- one\n---\n", "line 4 is not"},
		{"---\nd: see\nhttps://example.com\n---\n", "line 3 is not"},
		{"---\nd: x\nD: y\n---\n", "on line 2 and again on line 3"},
		{"---\ne: &a x\nd: *a\n---\n", `line 3: d starts with the YAML mark "*"`},
		{"---\ne: x\n d: true\n---\n", "d is indented, which makes it part of e on line 2"},
		{"---\nd: maybe\n---\n", "write true or false"},
		{"---\nd: " + strings.Repeat("x", maxSize) + "\n---\n", "over 64 KiB"},
	} {
		doc, err := Parse(tt.text)
		if err == nil {
			_, err = doc.Bool("d")
		}
		if err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%.60q: got %v, want an error with %q", tt.text, err, tt.want)
		}
	}
}

// FuzzText checks that no input panics, and that a quoted value comes back.
func FuzzText(f *testing.F) {
	for _, seed := range []string{"a: b #c", "|2\n x", `"\x`, "'\n '", ">+\n\n\t- [", `\"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if doc, err := Parse("---\nd: " + value + "\n---\n"); err == nil {
			_, _, _ = doc.Text("d")
		}
		value = strings.ToValidUTF8(value[:min(len(value), 1000)], "")
		got, _, err := parse(t, "---\nd: "+strconv.Quote(value)+"\n---\n").Text("d")
		if got != strings.TrimSpace(value) || err != nil {
			t.Errorf("Text = %q, %v; want %q", got, err, value)
		}
	})
}
