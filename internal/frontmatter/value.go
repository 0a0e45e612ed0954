package frontmatter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"
)

// Text returns a field that holds prose, or "" if there is none. The key is in
// lower case with hyphens; in the file, it may have capitals and underscores.
//
// In an unquoted value, " #" is more often part of the sentence than a comment.
// It is kept, and ambiguous is set, as other programs will cut the value there.
func (d Document) Text(key string) (text string, ambiguous bool, err error) {
	text, plain, err := d.scalar(key)
	return text, plain && uncomment(text) != text, err
}

// Word returns a field that holds a name or a number, without its comment.
func (d Document) Word(key string) (string, error) {
	text, plain, err := d.scalar(key)
	if plain {
		text = uncomment(text)
	}
	return text, err
}

// Bool returns a field that is true or false. A missing one is false.
func (d Document) Bool(key string) (bool, error) {
	word, err := d.Word(key)
	switch strings.ToLower(word) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0", "":
		return false, err
	}
	return false, fmt.Errorf("%s is %.40q: write true or false", key, word)
}

func (d Document) scalar(key string) (text string, plain bool, err error) {
	var first int
	for _, f := range d.fields {
		if f.key != key {
			continue
		}
		t, p, err := f.scalar()
		if err != nil {
			return "", false, fmt.Errorf("line %d: %s %w", f.line, key, err)
		}
		if first != 0 && t != text {
			return "", false, fmt.Errorf("%s is set on line %d and again on line %d: remove one", key, first, f.line)
		}
		text, plain, first = t, p, f.line
	}
	if first == 0 {
		err = d.swallowed(key)
	}
	return text, plain, err
}

// swallowed finds a key that a stray indent made part of the value above it.
func (d Document) swallowed(key string) error {
	for _, f := range d.fields {
		if head := uncomment(f.value[0]); head == "" || strings.ContainsAny(head[:1], "|>[{") {
			continue
		}
		for _, line := range f.value[1:] {
			if strings.HasPrefix(strings.TrimSpace(line), key+":") {
				return fmt.Errorf("%s is indented, which makes it part of %s on line %d: remove the indent", key, f.key, f.line)
			}
		}
	}
	return nil
}

var (
	blockHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[|>][-+1-9]{0,2}$`) })
	reference   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\*[\w-]+$|&[\w-]+(\s|$)|!!\w)`) })
	quoted      = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')(?:\s+#[^\n]*)*\s*$`)
	})
)

// scalar reads the value as text, and reports whether it stands as typed.
func (f field) scalar() (text string, plain bool, err error) {
	lines := f.value
	if len(lines) > 1 && uncomment(lines[0]) == "" && strings.TrimSpace(strings.Join(lines[1:], "")) != "" {
		lines = lines[1:] // the value starts below its key
	}
	raw := strings.TrimSpace(strings.Join(lines, "\n"))
	head, _, _ := strings.Cut(raw, "\n")
	head = uncomment(head)

	switch {
	case head == "~" || strings.EqualFold(raw, "null"):
		return "", false, nil
	case reference().MatchString(head):
		return "", false, fmt.Errorf("starts with the YAML mark %q: write the value out, in quotes", head[:1])
	case blockHeader().MatchString(head):
		if text, ok := decode(raw); ok {
			return text, false, nil
		}
		_, raw, _ = strings.Cut(raw, "\n") // its lines are indented unevenly
		return fold(raw), false, nil
	}
	if m := quoted().FindStringSubmatch(raw); m != nil {
		if text, ok := decode(m[1]); ok {
			return text, false, nil
		}
		return fold(m[1][1 : len(m[1])-1]), false, nil // "C:\Users" has no escapes
	}
	return fold(raw), true, nil
}

// decode reads a quoted or block scalar.
func decode(value string) (string, bool) {
	var doc struct{ V string }
	err := yaml.Unmarshal([]byte("v: "+value+"\n"), &doc)
	return strings.TrimSpace(doc.V), err == nil
}

// fold joins lines with spaces.
func fold(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), " ")
}

func uncomment(text string) string {
	for i, r := range text {
		if r == '#' && (i == 0 || text[i-1] == ' ' || text[i-1] == '\t') {
			return strings.TrimSpace(text[:i])
		}
	}
	return strings.TrimSpace(text)
}
