package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
)

// SafeCommands returns the default rules for [Policy.Safe], as text.
func SafeCommands() []string {
	return []string{"shell:pwd", "shell:ls *", "shell:git status *", "shell:git diff *", "shell:git log *", "shell:git show *"}
}

// An inspector is a command whose harmless options are known. Listing those,
// and not the harmful ones, holds when the program gains options.
type inspector struct {
	short, long string
	// shallow is set if it shows no file's contents, and lists no folder but
	// those it is given.
	shallow bool
}

func inspectorFor(words []string) (inspector, bool) {
	name := words[0]
	if name == "git" && len(words) > 1 {
		name += " " + words[1]
	}
	switch name {
	case "pwd", "ls":
		recursive := slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(w, "-") && strings.Contains(w, "R") })
		return inspector{"1ACFGRSadfghilnoprstu", "all almost-all classify color directory human-readable reverse sort", !recursive}, true
	case "git status":
		return inspector{"bsuz", "branch ignored long porcelain short untracked-files", true}, true
	case "git diff", "git log", "git show":
		return inspector{"0123456789MUbnpsuwz", "abbrev-commit after all author before cached check color date decorate " +
			"diff-filter first-parent follow format graph grep max-count merges name-only name-status no-color " +
			"no-ext-diff no-merges no-patch numstat oneline patch pretty reverse shortstat since staged stat " +
			"summary unified until word-diff", false}, true
	}
	return inspector{}, false
}

func (in inspector) accepts(option string) bool {
	if long, ok := strings.CutPrefix(option, "--"); ok {
		name, value, _ := strings.Cut(long, "=")
		// In a format, %G runs gpg.
		return long == "" || slices.Contains(strings.Fields(in.long), name) && !strings.Contains(value, "G")
	}
	return strings.Trim(option[1:], in.short) == ""
}

// onlyLooks reports whether a safe command, run in the real folder dir, stays
// one with these arguments.
func (p Policy) onlyLooks(c command, dir string) bool {
	words, ok := c.literal()
	if !ok || !p.readable(dir) || words[0] == "git" && !p.ownsRepository(dir) {
		return false
	}
	in, known := inspectorFor(words)
	for _, pattern := range patterns(p.Deny, event.Read) {
		if !in.shallow || p.deniesPath(pattern, dir, ".") {
			return false
		}
	}
	for _, arg := range words[1:] {
		paths := targets(dir, arg) // even an option: after "--" it is a file
		if strings.HasPrefix(arg, "-") {
			option, value, _ := strings.Cut(arg, "=")
			if known && !in.accepts(arg) || strings.ContainsAny(option, `/\.`) {
				return false
			}
			paths = append(paths, targets(dir, value)...)
		}
		if !every(paths, p.readable) {
			return false
		}
	}
	return true
}

// ownsRepository reports whether git, run in dir, would find a checkout inside
// the workspace. One above it holds other files, and a bare repository is made
// of ordinary files, among them a config that can name programs to run.
func (p Policy) ownsRepository(dir string) bool {
	for ; p.readable(dir); dir = filepath.Dir(dir) {
		if fspath.Taken(filepath.Join(dir, ".git")) {
			return true
		}
		if fspath.Taken(filepath.Join(dir, "HEAD")) || dir == filepath.Dir(dir) {
			break
		}
	}
	return false
}

// changesFolder reports whether later commands may run somewhere else.
func (c command) changesFolder() bool {
	return slices.Contains([]string{"cd", "pushd", "popd"}, string(c.program()))
}
