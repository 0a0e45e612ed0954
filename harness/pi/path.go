package pi

import (
	"net/url"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/reins/reins/internal/fspath"
)

// A place is what Pi's tools resolve paths against.
type place struct{ dir, home string }

// resolve returns the file that Pi's tools take a path for. The gate must judge
// that one: "@/etc/passwd" is not in the workspace.
func (p place) resolve(path string) string {
	path = strings.TrimPrefix(strings.Map(plainSpace, path), "@")
	if strings.HasPrefix(path, "file://") {
		// Node reads a backslash as a slash, and drops tabs and line breaks.
		cleaned := strings.NewReplacer(`\`, "/", "\t", "", "\n", "", "\r", "").Replace(strings.TrimRight(path, " "))
		u, err := url.Parse(cleaned)
		if err != nil {
			return string(filepath.Separator) // no rule for a folder covers it
		}
		path = "/" + strings.TrimPrefix(u.Path, "/")
	}
	if runtime.GOOS == "windows" {
		path = windowsPath(path, filepath.VolumeName(p.dir))
	}
	return p.expand(path)
}

// expand makes a path absolute, with "~" as the home.
func (p place) expand(path string) string {
	switch {
	case fspath.InHome(path):
		return filepath.Join(p.home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(p.dir, path)
}

func plainSpace(r rune) rune {
	if '\u2000' <= r && r <= '\u200a' || strings.ContainsRune("\u00a0\u202f\u205f\u3000", r) {
		return ' '
	}
	return r
}

// windowsPath gives a drive to a path that begins with a slash, as in "/c/Users".
func windowsPath(path, drive string) string {
	if m := regexp.MustCompile(`(?i)^/(?:mnt/|cygdrive/)?([a-z]):?(?:/([^\\]*))?$`).FindStringSubmatch(path); m != nil {
		return m[1] + ":/" + m[2]
	}
	if slashed := strings.ReplaceAll(path, `\`, "/"); strings.HasPrefix(slashed, "/") && !strings.HasPrefix(slashed, "//") {
		return drive + path
	}
	return path
}

// respell returns the file that Pi reads in place of a missing one: it tries the
// ways in which macOS spells the names of screenshots.
func respell(path string) string {
	if fspath.Exists(path) {
		return path
	}
	curl := strings.NewReplacer("'", "\u2019").Replace
	narrow := regexp.MustCompile(`(?i) ([ap]m\.)`).ReplaceAllString(path, "\u202f$1")
	for _, other := range []string{narrow, norm.NFD.String(path), curl(path), curl(norm.NFD.String(path))} {
		if fspath.Exists(other) {
			return other
		}
	}
	return path
}
