package expert

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reins/reins/internal/frontmatter"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/phrase"
	"github.com/reins/reins/internal/textfile"
)

// A file is one definition as it is being read.
type file struct {
	kind, name, path string
	// within is the project that it came with, if it did.
	within string
	// hides is the user's own file of its name.
	hides    string
	problems []Problem
}

func (f *file) report(skipped bool, line int, format string, args ...any) {
	f.problems = append(f.problems, Problem{f.kind, f.name, f.path, line, fmt.Sprintf(format, args...), skipped})
}

func (f *file) fail(line int, format string, args ...any) { f.report(true, line, format, args...) }
func (f *file) warn(line int, format string, args ...any) { f.report(false, line, format, args...) }

func (f *file) broken() bool {
	return slices.ContainsFunc(f.problems, func(p Problem) bool { return p.Skipped })
}

// text keeps a project's link from passing off the user's files, or its own .env, as instructions.
func (f *file) text() (string, error) {
	target, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		return "", errors.New("it links to nothing that can be read: mend the link")
	}
	if f.within != "" && (!fspath.Within(f.within, target) || !isMarkdown(target)) {
		return "", errors.New("it links to something other than Markdown in the project: replace the link with a copy")
	}
	if info, err := os.Stat(target); err == nil && !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file: replace it with one")
	}
	text, err := textfile.Read(target)
	switch pathErr, unreadable := errors.AsType[*fs.PathError](err); {
	case unreadable:
		return "", fmt.Errorf("%w: make it readable", pathErr.Err)
	case err != nil:
		return "", fmt.Errorf("it is %w: shorten it", textfile.ErrTooLarge)
	}
	return text, nil
}

// keys says how each field of a kind of file is read.
type keys map[string]func(frontmatter.Field) error

// read gives each field to its reader, and returns the body.
func (f *file) read(known keys) (body string) {
	text, err := f.text()
	if err != nil {
		f.fail(0, "%v", err)
		return ""
	}
	lines := strings.Split(text, "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) || strings.ContainsRune(line, 0) }); i >= 0 {
		f.fail(i+1, "it is not UTF-8 text: save it as UTF-8")
		return ""
	}
	doc, err := frontmatter.Parse(text)
	if err != nil {
		line, _ := strconv.Atoi(regexp.MustCompile(`\d+`).FindString(err.Error())) // each of its errors names one
		f.fail(line, "%v", err)
		return ""
	}
	if strings.TrimSpace(text) == "" {
		f.fail(1, "it is empty: write the %s, or remove the file", f.kind)
	}
	f.findStrays(doc, lines, known)

	seen := map[string]int{}
	for _, field := range doc.Fields() {
		key := cmp.Or(synonyms[field.Key], field.Key)
		if read := known[key]; read == nil {
			f.fail(field.Line, "unknown key %q; %s", field.Key, advise(field.Key, known.offered()))
		} else if seen[key] != 0 {
			f.fail(field.Line, "%s is set on line %d already: remove one", field.Key, seen[key])
		} else if err := read(field); err != nil {
			f.fail(field.Line, "%s %v", field.Key, err)
		}
		seen[key] = field.Line
	}
	return doc.Body
}

var synonyms = map[string]string{"fallbacks": "fallback", "permissions": "permission", "add-dir": "add-dirs"}

func (k keys) offered() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(k)), func(key string) bool { return slices.Contains(grants, key) })
}

// has reports whether a line looks like one of the fields.
func (k keys) has(line string) bool {
	end := strings.IndexAny(line, ":=")
	key := strings.ToLower(strings.Trim(line[:max(end, 0)], " \t\u00a0\"'"))
	return k[cmp.Or(synonyms[key], key)] != nil
}

// findStrays reports a field that would otherwise be taken for prose, and so not hold.
func (f *file) findStrays(doc frontmatter.Document, lines []string, known keys) {
	const nearTop = 20
	if !doc.HasFrontMatter {
		if i := slices.IndexFunc(lines[:min(len(lines), nearTop)], known.has); i >= 0 {
			f.fail(i+1, "this field is not in front matter: put the fields between two lines of ---, with nothing above")
		}
		return
	}
	first, _, _ := strings.Cut(strings.TrimLeft(doc.Body, "-\n"), "\n")
	if known.has(first) && first == strings.ToLower(first) {
		f.fail(slices.Index(lines, first)+1, "this field is below the front matter: move it up, between the first two lines of ---")
	}
	for _, field := range doc.Fields() {
		if field.Key != "description" && field.Key != "instructions" {
			continue // no other takes prose
		}
		for _, line := range field.Continuation() {
			if known.has(line.Text) {
				f.fail(line.Line, "the indent makes this field part of the %s: remove the indent", field.Key)
			}
		}
	}
}

func advise(word string, known []string) string {
	if len(known) == 0 {
		return "add it, or remove the name"
	}
	return phrase.Suggest(word, known, "use "+strings.Join(known, ", "))
}

// common returns the readers of the fields that experts and teams both have.
func (f *file) common(description, instructions *string) keys {
	return keys{
		"name": func(field frontmatter.Field) error {
			name, err := field.Word()
			if err == nil && Name(name) != f.name {
				f.warn(field.Line, "the %s is named %q, after its file, and not %q: rename the file, or remove the line", f.kind, f.name, name)
			}
			return err
		},
		"description": func(field frontmatter.Field) error {
			text, err := field.Text()
			*description = strings.Join(strings.Fields(text), " ")
			return err
		},
		"instructions": func(field frontmatter.Field) (err error) {
			*instructions, err = field.Text()
			return err
		},
	}
}

// word reads a field that holds one name, which check may refuse or respell.
func word(into *string, check func(line int, text string) (string, error)) func(frontmatter.Field) error {
	return func(field frontmatter.Field) (err error) {
		if *into, err = field.Word(); err == nil && *into != "" {
			*into, err = check(field.Line, *into)
		}
		return err
	}
}

// list is like word, for each item of a list.
func (f *file) list(into *[]string, check func(line int, text string) (string, error)) func(frontmatter.Field) error {
	return func(field frontmatter.Field) error {
		items, err := field.List()
		if err != nil {
			return err
		}
		*into = []string{}
		for _, item := range items {
			if text, err := check(item.Line, item.Text); err != nil {
				f.fail(item.Line, "%s %v", field.Key, err)
			} else if !slices.Contains(*into, text) {
				*into = append(*into, text)
			}
		}
		return nil
	}
}

func paragraphs(texts ...string) string { return strings.TrimSpace(strings.Join(texts, "\n\n")) }
