package acpagent

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins/internal/fspath"
)

const noFile = "/dev/null"

// A hunk is one change to a file, with the lines around it. The log has unified
// diffs, while an editor wants the text before and after, and compares them itself.
type hunk struct {
	path string
	// line is where it begins in the new text, or zero if that is unknown.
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
// account for every file and changed line, since a person may approve what it returns.
func parseDiff(diff, dir string, paths []string) (hunks []hunk, ok bool) {
	var file hunk
	bare := false // the last file has had no hunk
	for lines := slices.Collect(strings.Lines(diff)); len(lines) > 0; {
		switch {
		case beginsFile(lines):
			if bare {
				return nil, false
			}
			from, to := label(lines[0]), label(lines[1])
			if to == noFile {
				to = from
			}
			file, bare, lines = hunk{path: resolve(to, dir, paths), created: from == noFile}, true, lines[2:]
		case strings.HasPrefix(lines[0], "@@"), bare && inHunk(lines[0]):
			h := file
			if lines, ok = h.read(lines, len(paths) > 1); !ok || h.path == "" {
				return nil, false
			}
			hunks, bare = append(hunks, h), false
		case inHunk(lines[0]):
			return nil, false
		default:
			lines = lines[1:]
		}
	}
	if bare || len(hunks) == 0 {
		return nil, false
	}
	return hunks, true
}

func beginsFile(lines []string) bool {
	return len(lines) > 1 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ")
}

func inHunk(line string) bool { return strings.ContainsAny(line[:1], "+- ") }

func label(header string) string {
	name, _, _ := strings.Cut(strings.TrimRight(header[len("--- "):], "\r\n"), "\t")
	return name
}

// resolve returns the one of paths that a diff's label means, or nothing.
func resolve(label, dir string, paths []string) string {
	for _, name := range []string{label, strings.TrimPrefix(label, "a/"), strings.TrimPrefix(label, "b/")} {
		if path := fspath.From(dir, filepath.FromSlash(name)); slices.Contains(paths, path) {
			return path
		}
	}
	if len(paths) == 1 {
		return paths[0]
	}
	return ""
}

// read takes a hunk off lines. One from a patch that has yet to be applied may have
// no counts, or no header: it then lasts until the next hunk or file.
func (h *hunk) read(lines []string, moreFiles bool) (rest []string, ok bool) {
	var removed, added int
	counted := false
	if !inHunk(lines[0]) {
		h.line, removed, added, counted = counts(lines[0])
		lines = lines[1:]
	}
	var before, after strings.Builder
	for ; len(lines) > 0 && inHunk(lines[0]); lines = lines[1:] {
		if counted && removed <= 0 && added <= 0 || !counted && moreFiles && beginsFile(lines) {
			break
		}
		mark, line := lines[0][0], lines[0][1:]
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
	h.before, h.after = before.String(), after.String()
	return lines, !counted || removed == 0 && added == 0
}

func counts(header string) (line, removed, added int, ok bool) {
	fields := strings.Fields(header)
	if len(fields) < 3 {
		return 0, 0, 0, false
	}
	_, removed, okBefore := span(fields[1], "-")
	line, added, okAfter := span(fields[2], "+")
	if !okBefore || !okAfter {
		return 0, 0, 0, false
	}
	return max(line, 1), removed, added, true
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
