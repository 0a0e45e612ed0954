// Package frontmatter reads Markdown files that start with YAML front matter.
//
// People write that YAML by eye, so much of it is invalid ("Use when: asked") or
// means something else ("Use style #3", "version: 1.10"). Here each field is
// read alone and on demand, and an unquoted value is the text that was typed.
package frontmatter

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// maxSize bounds the front matter, in bytes.
const maxSize = 64 << 10

// A Document is a file split into its fields and its body.
type Document struct {
	// HasFrontMatter is false if the whole file is the body.
	HasFrontMatter bool
	// Body has no blank lines before it and no white space after it.
	Body string

	fields []field
}

// A field is a top-level key and the lines of its value.
type field struct {
	key  string
	line int
	// value starts with the rest of the key's line.
	value []string
}

var keyLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^["']?([\pL\pN_$][\pL\pN_.$/-]*)["']?\s*:(.*)$`)
})

// Parse splits text, which has LF line endings and no byte order mark.
func Parse(text string) (Document, error) {
	start := strings.TrimLeft(text, blanks+"\n")
	opening, rest, _ := strings.Cut(start, "\n")
	if !isFence(opening) {
		return Document{Body: trimBody(text)}, nil
	}
	first := 1 + strings.Count(text[:len(text)-len(start)], "\n")

	doc := Document{HasFrontMatter: true}
	number, size, margin := first, 0, 0
	for line := range strings.Lines(rest) {
		number++
		if size += len(line); size > maxSize {
			return Document{}, fmt.Errorf("the front matter that starts on line %d is over 64 KiB: shorten it, or close it with a line of ---", first)
		}
		line = strings.TrimSuffix(line, "\n")
		content := strings.TrimLeft(line, blanks)
		indent := width(line[:len(line)-len(content)])
		if len(doc.fields) == 0 {
			margin = indent
		}
		switch {
		case indent <= margin && (isFence(content) || strings.TrimRight(content, blanks) == "..."):
			doc.Body = trimBody(rest[size:])
			return doc, nil
		case indent <= margin && strings.HasPrefix(content, "#"):
			doc.extend("") // so that the lines below keep their numbers
		case content == "" || indent > margin:
			doc.extend(strings.Repeat(" ", max(0, indent-margin)) + content)
		case !doc.add(number, content):
			return Document{}, fmt.Errorf(`line %d is not "key: value": indent it if it continues a value, or close the front matter above it with a line of ---`, number)
		}
	}
	return Document{}, fmt.Errorf("the front matter that starts on line %d is never closed: add a line of --- after its last field", first)
}

// add takes a line that is not indented, and reports whether it belongs here.
func (d *Document) add(number int, line string) bool {
	if m := keyLine().FindStringSubmatch(line); m != nil && !strings.HasPrefix(m[2], "//") {
		key := strings.ReplaceAll(strings.ToLower(m[1]), "_", "-")
		d.fields = append(d.fields, field{key: key, line: number, value: []string{strings.TrimLeft(m[2], blanks)}})
		return true
	}
	if len(d.fields) == 0 {
		return false
	}
	// YAML needs no indent for a list's items, and people give none to a bracket.
	isList := uncomment(d.fields[len(d.fields)-1].value[0]) == ""
	if isList && line[0] == '-' || line[0] == ']' || line[0] == '}' {
		d.extend(" " + line)
		return true
	}
	return false
}

func (d *Document) extend(line string) {
	if len(d.fields) > 0 {
		last := &d.fields[len(d.fields)-1]
		last.value = append(last.value, line)
	}
}

// blanks include the no-break space, which comes with text copied from a page.
const blanks = " \t\u00a0"

func width(indent string) (columns int) {
	for _, r := range indent {
		if columns++; r == '\t' {
			columns += 3
		}
	}
	return columns
}

func isFence(line string) bool {
	line = strings.TrimRight(line, blanks)
	return len(line) >= 3 && strings.Trim(line, "-") == ""
}

// trimBody keeps the first line's indent, which may mark a block of code.
func trimBody(body string) string {
	lead := len(body) - len(strings.TrimLeft(body, blanks+"\n"))
	return strings.TrimRight(body[strings.LastIndexByte(body[:lead], '\n')+1:], blanks+"\n")
}
