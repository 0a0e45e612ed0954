package evidence

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reins/reins/internal/phrase"
)

// longest is how many characters of a text are kept. A violation may quote a whole file.
const longest = 400

// A Redactor takes out of text what would tell of its machine, so that evidence
// can go in a bug report.
type Redactor struct {
	known    *strings.Replacer
	patterns []substitution
}

type substitution struct {
	pattern *regexp.Regexp
	with    string
}

// NewRedactor returns one that knows the secrets, home and user of env, and these
// folders. It also removes whatever looks like a path, an address or a key.
func NewRedactor(env []string, folders ...string) *Redactor {
	var names []string
	if u, err := user.Current(); err == nil {
		names, folders = append(names, filepath.Base(u.Username)), append(folders, u.HomeDir)
	}
	if host, err := os.Hostname(); err == nil {
		names = append(names, host)
	}
	var known [][2]string
	secret := regexp.MustCompile(`KEY|TOKEN|SECRET|PASS|AUTH|CREDENTIAL|COOKIE|HEADER`)
	for _, entry := range env {
		switch name, value, _ := strings.Cut(entry, "="); strings.ToUpper(name) {
		case "HOME", "USERPROFILE":
			folders = append(folders, value)
		case "USER", "USERNAME", "LOGNAME":
			names = append(names, value)
		default:
			const shortest = 6 // less is a switch, such as "true"
			if len(value) >= shortest && secret.MatchString(strings.ToUpper(name)) {
				known = append(known, [2]string{value, "<secret>"})
			}
		}
	}
	for _, folder := range folders { // the pattern would stop at a space in them
		if len(folder) > 1 {
			for _, form := range []string{folder, filepath.ToSlash(folder), strings.ReplaceAll(folder, `\`, `\\`)} {
				known = append(known, [2]string{form, "/a/folder"})
			}
		}
	}
	slices.SortFunc(known, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	var pairs []string
	for _, pair := range known {
		pairs = append(pairs, pair[:]...)
	}

	r := &Redactor{known: strings.NewReplacer(pairs...)}
	const rest = `[^\s"'` + "`" + `<>()\[\]{},;]*`
	r.replace(`\b[a-z][a-z0-9+]*://`+rest, "<url>")
	r.replace(`(^|[^\w/.]|\\n)(~|/[\w.@+-]+)[/\\]`+rest, "$1<path>")
	r.replace(`(\b[A-Za-z]:[/\\]|\\\\\w)`+rest, "<path>")
	r.replace(`[\w.+-]+@[\w-]+\.[A-Za-z][\w.-]*`, "<address>")
	r.replace(`(?i)\bbearer [\w.~+/=-]+|\bsk-[\w*-]{8,}|[\w-]{32,}|\b\d{12}\b`, "<secret>")
	for _, name := range names {
		if len(name) > 1 {
			r.replace(`(?i)(^|[^\pL\pN<])`+regexp.QuoteMeta(name)+`($|[^\pL\pN])`, "$1<name>$2")
		}
	}
	return r
}

func (r *Redactor) replace(pattern, with string) {
	r.patterns = append(r.patterns, substitution{regexp.MustCompile(strings.ToValidUTF8(pattern, ".")), with})
}

// Text returns text redacted, on one line and of a bounded length.
func (r *Redactor) Text(text string) string {
	text = strings.Join(strings.Fields(r.known.Replace(text)), " ")
	for _, s := range r.patterns {
		text = s.pattern.ReplaceAllString(text, s.with)
	}
	return phrase.ClipRunes(text, longest)
}

// Finding returns f with its texts redacted.
func (r *Redactor) Finding(f Finding) Finding {
	f.Violation, f.Observations = r.Text(f.Violation), slices.Clone(f.Observations)
	for i, text := range f.Observations {
		f.Observations[i] = r.Text(text)
	}
	return f
}
