package layout

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/cli/console"
)

// shown writes styles as [SGR:text].
func shown(rows []Line) (lines []string) {
	for _, row := range rows {
		var line strings.Builder
		for _, span := range row {
			if span.Text != "" {
				line.WriteString(strings.NewReplacer("\x1b[0m", "]", "\x1b[", "[").Replace(console.Paint(true, span)))
			}
		}
		lines = append(lines, line.String())
	}
	return lines
}

func TestMarkdownIsTheSameHoweverItArrives(t *testing.T) {
	for source, want := range map[string]string{
		"## Title\r\ntext":                    "[1mTitle]\ntext",
		"**a `b`** *c* _d_":                   "[1ma ][36;1mb] [3mc] [3md]",
		"*.go **/*.js a_b_c":                  "*.go **/*.js a_b_c",
		"__init__ 2*3*4 `x":                   "__init__ 2*3*4 `x",
		"[a](http://b) x[i](y)":               "[4ma][2m (http://b)] x[i](y)",
		"* one two three four five\n  1. six": "- one two three four\n  five\n  1. six",
		"> one two three four five":           "[2m│ ]one two three four\n[2m│ ]five",
		"```go\n\t**a** | b c d e f g h\n```": "[2m```go]\n    **a** | b c d e f g h\n[2m```]",
		"|a|b|\n|-|-|\n|語語語|c\\|d|":           "[1ma]       [1mb]\n[2m──────]  [2m────]\n語語語  c|d",
		"| no table":                          "| no table",
		"語語語語語語語語語語語":                         "語語語語語語語語語語\n語",
		"a\x1b[2Jb\rc":                        `a\x1b[2Jb\rc`,
		strings.Repeat("a long **bold** row ", 6): "a long [1mbold] row a\nlong [1mbold] row a long\n[1mbold] row a long [1mbold]\nrow " +
			"a long [1mbold] row\na long [1mbold] row",
	} {
		for _, pieces := range [][]string{{source}, strings.Split(source, "")} {
			m := Markdown{Columns: 20}
			var rows []Line
			for _, piece := range pieces {
				rows = append(rows, m.Write(piece)...)
				m.Open() // which must change nothing
			}
			if diff := cmp.Diff(strings.Split(want, "\n"), shown(append(rows, m.Flush()...))); diff != "" {
				t.Errorf("%q in %d pieces (-want +got):\n%s", source, len(pieces), diff)
			}
		}
	}
}

func FuzzNoLetterIsLostOrDoubled(f *testing.F) {
	f.Add("# a\n- **b c** `d` e f g h i j k l m n o p q r s t u v w x y z [a](http://b)\n|a|b|\n|-|-|\n|c|\n```\nz", 6, 3)
	f.Add(strings.Repeat("語é👩‍👩‍👧 *a", 40), 1, 7)
	f.Fuzz(func(t *testing.T, source string, columns, size int) {
		source = clean(source)
		m := Markdown{Columns: 1 + columns&63}
		var rows []Line
		for rest := []rune(source); len(rest) > 0; {
			n := min(1+size&15, len(rest))
			rows = append(rows, m.Write(string(rest[:n]))...)
			m.Open()
			rest = rest[n:]
		}
		got := strings.Join(texts(append(rows, m.Flush()...)), "")
		for letter := 'a'; letter <= 'z'; letter++ {
			if strings.Count(got, string(letter)) != strings.Count(source, string(letter)) {
				t.Fatalf("%q became %q", source, got)
			}
		}
	})
}

func texts(rows []Line) (lines []string) {
	for _, row := range rows {
		lines = append(lines, console.Text(row...))
	}
	return lines
}

func TestLittleOfALongLineIsHeld(t *testing.T) {
	m := Markdown{Columns: 20}
	for range 100 {
		if m.Write("some `words` here "); len(m.Open()) > openRows+1 {
			t.Fatalf("held %q", texts(m.Open()))
		}
	}
}

func TestFit(t *testing.T) {
	line := Line{console.Plain("a\n"), console.Plain("語語")}
	for columns, want := range map[int]string{6: "a 語語", 5: "a 語…", 4: "a …", 1: "…"} {
		if got := console.Text(Fit(line, columns)...); got != want {
			t.Errorf("in %d columns: got %q, want %q", columns, got, want)
		}
	}
}
