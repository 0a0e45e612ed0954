package workspace

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/textfile"
)

const ignoreFile = ".gitignore"

// clutter is ignored outside git, where nobody has said what to ignore.
const clutter = "node_modules/\n__pycache__/\n.venv/\n.cache/\n.hg/\n.svn/\n.DS_Store"

// An ignorer holds the rules that apply in one folder, the weakest first.
type ignorer []ruleSet

type ruleSet struct {
	rules []rule
	// below is the way from where the rules stand down to the folder.
	below string
}

// A rule is a line of a .gitignore.
type rule struct {
	// glob is for the whole path if anchored, or else for the name.
	glob string
	// Whatever matches has this prefix and suffix, which rule out most paths cheaply.
	prefix, suffix string

	anchored, foldersOnly, negated bool
}

// inheritedRules returns those that reach dir from above.
func inheritedRules(dir string) ignorer {
	root := Root(dir)
	if _, err := os.Lstat(filepath.Join(root, ".git")); err != nil {
		return ignorer{{rules: parseRules(clutter)}}
	}
	g := checkoutRules(root)
	for name := range strings.FieldsFuncSeq(strings.TrimPrefix(dir, root), func(r rune) bool { return r == filepath.Separator }) {
		if g = g.with(filepath.Join(root, ignoreFile)); g.ignores(name, true) {
			return ignorer{{rules: parseRules(clutter)}} // dir is no part of that checkout
		}
		g, root = g.inside(name), filepath.Join(root, name)
	}
	return g
}

// checkoutRules returns the user's own rules for the checkout at root.
func checkoutRules(root string) ignorer {
	git := filepath.Join(root, ".git")
	if target, ok := strings.CutPrefix(readPlain(git), "gitdir:"); ok { // a worktree or a submodule
		git = relativeTo(root, target)
		git = relativeTo(git, readPlain(filepath.Join(git, "commondir")))
	}
	return ignorer{}.with(resolve(globalIgnoreFile())).with(filepath.Join(git, "info", "exclude"))
}

func relativeTo(dir, path string) string { return fspath.From(dir, strings.TrimSpace(path)) }

// globalIgnoreFile returns the user's core.excludesFile, or git's default for it.
func globalIgnoreFile() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	folder := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	file := filepath.Join(folder, "ignore")
	for _, config := range []string{filepath.Join(folder, "config"), filepath.Join(home, ".gitconfig")} {
		for line := range strings.Lines(readPlain(resolve(config))) {
			if key, value, _ := strings.Cut(line, "="); strings.EqualFold(strings.TrimSpace(key), "excludesFile") {
				file = relativeTo(home, strings.TrimPrefix(strings.Trim(value, " \t\n\""), "~/"))
			}
		}
	}
	return file
}

// readPlain returns nothing for a link, a pipe or a file that cannot be read.
func readPlain(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := textfile.Read(path)
	return text
}

// with adds the rules of a file, as standing in the ignorer's folder.
func (g ignorer) with(file string) ignorer {
	if rules := parseRules(readPlain(file)); rules != nil {
		return append(slices.Clip(g), ruleSet{rules: rules})
	}
	return g
}

// inside returns the ignorer of a subfolder.
func (g ignorer) inside(name string) ignorer {
	g = slices.Clone(g)
	for i := range g {
		g[i].below += name + "/"
	}
	return g
}

func (g ignorer) ignores(name string, isFolder bool) bool {
	for _, set := range slices.Backward(g) {
		path := set.below + name
		for i := range slices.Backward(set.rules) {
			if r := &set.rules[i]; (isFolder || !r.foldersOnly) && r.matches(name, path) {
				return !r.negated
			}
		}
	}
	return false
}

func (r *rule) matches(name, path string) bool {
	if r.anchored {
		name = path
	}
	return strings.HasPrefix(name, r.prefix) && strings.HasSuffix(name, r.suffix) && doublestar.MatchUnvalidated(r.glob, name)
}

func parseRules(text string) (rules []rule) {
	for line := range strings.SplitSeq(text, "\n") {
		glob := strings.TrimRight(line, " ")
		if strings.HasSuffix(glob, `\`) && glob != line {
			glob += " "
		}
		var r rule
		glob, r.negated = strings.CutPrefix(glob, "!")
		glob, r.foldersOnly = strings.CutSuffix(glob, "/")
		r.anchored = strings.Contains(glob, "/")
		r.glob = asDoublestar(strings.TrimPrefix(glob, "/"))
		if r.glob == "" || line[0] == '#' || !doublestar.ValidatePattern(r.glob) {
			continue
		}
		const special = `*?[]\`
		r.prefix = r.glob[:strings.IndexAny(r.glob+"*", special)]
		r.suffix = strings.TrimPrefix(r.glob[strings.LastIndexAny(r.glob, special)+1:], "/") // "**/" may match nothing
		rules = append(rules, r)
	}
	return rules
}

// asDoublestar allows for two differences: to git, braces are plain, and "a/**"
// does not match a itself.
func asDoublestar(glob string) string {
	if strings.HasSuffix(glob, "/**") {
		glob += "/*"
	}
	if !strings.ContainsAny(glob, "{}") {
		return glob
	}
	return strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(glob)
}
