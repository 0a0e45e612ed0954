package grok

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

var lineRange = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:L?\d+-L?\d+$`) })

// Defuse keeps Grok Build from reading the files that a prompt names after "@",
// which it does past its hooks, and returns those files. Only such an "@" gets an
// invisible character after it, so that code in the prompt stays as it is.
func Defuse(prompt, dir string) (defused string, files []string) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(prompt, "@")
		if out.WriteString(before); !found {
			return out.String(), files
		}
		out.WriteByte('@')
		if file := mentioned(after, dir); file != "" {
			files = append(files, file)
			out.WriteString("\u2060")
		}
		prompt = after
	}
}

// mentioned returns the file that the first word of text names, if there is one.
func mentioned(text, dir string) string {
	const longestPath = 4096
	word := strings.TrimLeftFunc(text, unicode.IsSpace)
	word = word[:min(len(word), longestPath)]
	if end := strings.IndexFunc(word, unicode.IsSpace); end >= 0 {
		word = word[:end]
	}
	path := lineRange().ReplaceAllString(strings.TrimPrefix(word, "@"), "")
	if !filepath.IsAbs(path) {
		path = dir + string(filepath.Separator) + path // not cleaned, as ".." may follow a link
	}
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return ""
	}
	return path
}
