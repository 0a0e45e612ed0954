package workspace

import (
	"path/filepath"
	"strings"

	"github.com/reins/reins/internal/fspath"
)

// splitImports returns the Markdown files that a text in dir names as @path,
// outside code, and the text trimmed. A text of nothing but imports is empty.
//
// Any other @word is left as it is: a mention, a package, or a file such as .env
// that the model can ask to read.
func splitImports(text, dir string) (trimmed string, imports []string) {
	fence, onlyImports := "", true
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch {
		case fence != "":
			if strings.HasPrefix(line, fence) {
				fence = ""
			}
			continue
		case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"):
			fence, onlyImports = line[:len(line)-len(strings.TrimLeft(line, line[:1]))], false
			continue
		}
		inCode := false
		for word := range strings.FieldsSeq(line) {
			path, ok := strings.CutPrefix(word, "@")
			if ok && !inCode && strings.EqualFold(filepath.Ext(path), ".md") {
				path = fspath.From(dir, path)
				imports = append(imports, path)
			} else {
				onlyImports = false
			}
			inCode = inCode != (strings.Count(word, "`")%2 == 1)
		}
	}
	if onlyImports {
		return "", imports
	}
	return strings.TrimSpace(text), imports
}
