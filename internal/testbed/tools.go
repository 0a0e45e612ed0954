package testbed

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/reins/reins/internal/proc"
)

// tools are all of the machine's programs that tests find on their PATH. A folder
// such as /usr/bin could also hold the machine's own copy of a harness.
const tools = `[ awk base64 basename bash bwrap cat chmod cmp cp curl cut date dd diff dirname du echo env
	expr false fd find getconf git grep gzip head hostname id kill ldd ln locale ls mkdir mkfifo mktemp mv nl
	nohup od patch pgrep printenv printf ps pwd readlink realpath rg rm rmdir sed seq setsid sh sleep sort
	stat stty tail tar tee test timeout touch tr true tty uname uniq wc which whoami xargs yes zsh
	chromium chromium-browser google-chrome tmux`

// linkTools sets the site's PATH to the tools and Node.js.
func (l *launcher) linkTools(ctx context.Context) error {
	if runtime.GOOS == "windows" { // where a symlink takes a privilege
		git, err := exec.LookPath("git")
		l.Path = filepath.Dir(git)
		return err
	}
	l.Path = l.in("bin")
	for name := range strings.FieldsSeq(tools) {
		// The system's own come first: any user can run them, and they are no shims.
		path, err := proc.Find(name, []string{"PATH=/usr/bin:/bin"}, filepath.SplitList(os.Getenv("PATH"))...)
		if err != nil {
			continue
		}
		if err := os.Symlink(path, l.in("bin", name)); err != nil {
			return err
		}
	}

	// A version manager's shim would not work in another home.
	out, _ := exec.CommandContext(ctx, "node", "--print", "process.execPath").Output()
	node := strings.TrimSpace(string(out))
	if node == "" {
		return nil // a test that needs it says so
	}
	prefix := filepath.Dir(filepath.Dir(node)) // it may load libraries from there
	reached, err := l.reach(prefix, "node")
	if err != nil {
		return err
	}
	return os.Symlink(filepath.Join(reached, strings.TrimPrefix(node, prefix)), l.in("bin", "node"))
}
