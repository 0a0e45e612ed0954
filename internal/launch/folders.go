package launch

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/proc"
)

// A place is where installers put programs: patterns below the folder that a
// variable names. In them, NAME is the name of a built-in harness or its program.
type place struct{ variable, patterns string }

func places(goos string) []place {
	const atHome = `.local/bin .NAME*/bin .NAME/local bin .npm-global/bin .bun/bin .volta/bin `
	if goos == "windows" {
		return []place{
			{"USERPROFILE", atHome + `scoop/shims`},
			{"APPDATA", `npm`},
			{"LOCALAPPDATA", `NAME* NAME*/bin Microsoft/WinGet/Links pnpm Volta/bin mise/shims`},
			{"ProgramFiles", `nodejs`},
		}
	}
	return []place{{"HOME", atHome + `.local/share/pnpm Library/pnpm .yarn/bin .nix-profile/bin
		.local/share/mise/shims .asdf/shims .local/share/fnm/aliases/default/bin .nvm/versions/node/*/bin`}}
}

// usualFolders returns those that exist.
func (h *Harness) usualFolders() []string {
	var names []string
	if len(h.About.Command) > 0 {
		names = slices.Compact([]string{h.About.Name, filepath.Base(h.About.Command[0])})
	}
	folders := foldersIn(places(runtime.GOOS), h.environ(), names)
	if runtime.GOOS != "windows" && !h.hermetic() {
		folders = append(folders, "/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/local/bin")
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return !fspath.IsFolder(folder) })
}

func foldersIn(places []place, env, names []string) (folders []string) {
	for _, p := range places {
		root := proc.Getenv(env, p.variable)
		if !filepath.IsAbs(root) {
			continue
		}
		add := func(pattern string) {
			matches, _ := fs.Glob(os.DirFS(root), pattern)
			slices.SortStableFunc(matches, func(a, b string) int { return slices.Compare(version(b), version(a)) })
			for _, match := range matches {
				folders = append(folders, filepath.Join(root, match))
			}
		}
		for pattern := range strings.FieldsSeq(p.patterns) {
			if !strings.Contains(pattern, "NAME") {
				add(pattern)
				continue
			}
			for _, name := range names {
				add(strings.ReplaceAll(pattern, "NAME", name))
			}
		}
	}
	return folders
}

// version reads the numbers in a path such as node/v24.1.0/bin. Other paths have zeros.
func version(path string) []int {
	v := make([]int, 3)
	_, _ = fmt.Sscanf(filepath.Base(filepath.Dir(path)), "v%d.%d.%d", &v[0], &v[1], &v[2])
	return v
}
