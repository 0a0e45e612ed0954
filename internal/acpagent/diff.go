package acpagent

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const noFile = "/dev/null"

// A hunk is one change to a file, with the lines around it. The log has unified
// diffs, while an editor wants the text before and after, and compares them itself.
type hunk struct {
	path string
	// line is where it begins in the new text.
	line          int
	before, after string
	created       bool
}

func diffs(hunks []hunk) (all []object) {
	for _, h := range hunks {
		diff := object{"type": "diff", "path": h.path, "newText": h.after}
		if !h.created {
			diff["oldText"] = h.before
		}
		all = append(all, diff)
	}
	return all
}

// parseDiff splits the diff of a call that touches paths. It fails unless it can
// account for every changed line, since a person may approve what it returns.
func parseDiff(diff, dir string, paths []string) (hunks []hunk, ok bool) {
	var from, to string
	for lines := slices.Collect(strings.Lines(diff)); len(lines) > 0; {
		line := lines[0]
		switch lines = lines[1:]; {
		case strings.HasPrefix(line, "--- "):
			from = label(line)
		case strings.HasPrefix(line, "+++ "):
			to = label(line)
		case strings.HasPrefix(line, "@@"):
			h := hunk{path: resolve(to, dir, paths), created: from == noFile}
			if to == noFile {
				h.path = resolve(from, dir, paths)
			}
			if lines, ok = h.read(line, lines); !ok || h.path == "" {
				return nil, false
			}
			hunks = append(hunks, h)
		case strings.ContainsAny(line[:1], "+- "):
			return nil, false
		}
	}
	return hunks, len(hunks) > 0
}

func label(header string) string {
	name, _, _ := strings.Cut(strings.TrimRight(header[len("--- "):], "\r\n"), "\t")
	return name
}

// resolve returns the one of paths that a diff's label means, or nothing.
func resolve(label, dir string, paths []string) string {
	for _, name := range []string{label, strings.TrimPrefix(label, "a/"), strings.TrimPrefix(label, "b/")} {
		if path := absolute(dir, filepath.FromSlash(name)); slices.Contains(paths, path) {
			return path
		}
	}
	if len(paths) == 1 {
		return paths[0]
	}
	return ""
}

// read takes as many lines as the header counts, and returns the rest.
func (h *hunk) read(header string, lines []string) (rest []string, ok bool) {
	fields := strings.Fields(header)
	if len(fields) < 3 {
		return nil, false
	}
	_, removed, okBefore := span(fields[1], "-")
	start, added, okAfter := span(fields[2], "+")
	var before, after strings.Builder
	for ; len(lines) > 0 && (removed > 0 || added > 0); lines = lines[1:] {
		mark, line := lines[0][0], lines[0][1:]
		if !strings.ContainsRune("+- ", rune(mark)) {
			return nil, false
		}
		if len(lines) > 1 && lines[1][0] == '\\' { // "No newline at end of file"
			line, lines = strings.TrimSuffix(line, "\n"), lines[1:]
		}
		if mark != '+' {
			before.WriteString(line)
			removed--
		}
		if mark != '-' {
			after.WriteString(line)
			added--
		}
	}
	h.line, h.before, h.after = max(start, 1), before.String(), after.String()
	return lines, okBefore && okAfter && removed == 0 && added == 0
}

// span reads a part of a hunk's header, such as "-3,2" or "+7".
func span(field, sign string) (start, count int, ok bool) {
	field, ok = strings.CutPrefix(field, sign)
	first, length, counted := strings.Cut(field, ",")
	if !counted {
		length = "1"
	}
	start, badStart := strconv.Atoi(first)
	count, badCount := strconv.Atoi(length)
	return start, count, ok && badStart == nil && badCount == nil
}
