package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/internal/git"
	"github.com/reins/reins/internal/install"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/sandbox"
)

// toolPatience bounds a program that is only asked for its version.
const toolPatience = 20 * time.Second

func (e *exam) checkNode(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, toolPatience)
	defer cancel()
	const needed = "; `reins install`, `reins demo` and most harnesses need it"
	c := e.check("node")
	node, err := install.FindNode(ctx, proc.Environ(e.env))
	if err != nil {
		c.report(Warning, err.Error()+needed, "get Node.js from nodejs.org, or put its folder on PATH")
		return
	}
	var lacking []string
	newest, oldest := 0, 0
	for _, d := range e.Drivers {
		about := d.Describe()
		if need := about.Package.Node; need > node.Major {
			lacking, newest = append(lacking, about.Name), max(newest, need)
		} else if need > 0 {
			oldest = need
		}
	}
	fix := fmt.Sprintf("put Node.js %d or newer first on PATH", newest)
	switch {
	case lacking == nil:
		c.ok("%s at %s", node.Version, node.Path)
	case oldest == 0:
		c.report(Warning, fmt.Sprintf("%s is %s, which is too old for `reins install`", node.Path, node.Version), fix)
	default:
		c.report(Note, fmt.Sprintf("%s is %s, which is too old for %s", node.Path, node.Version, strings.Join(lacking, ", ")), fix)
	}
	if _, err := proc.Find("npm", e.env); err != nil {
		c.report(Warning, "npm is not on PATH, and `reins install` needs it", "install npm, which comes with Node.js from nodejs.org")
	}
}

func (e *exam) checkGit(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, toolPatience)
	defer cancel()
	const lost = ", so there are no checkpoints, undo or worktrees"
	c, repo := e.check("git"), git.Repo{Dir: e.Dir, Env: e.env}
	if _, err := proc.Find("git", e.env); err != nil {
		c.report(Warning, "git is not on PATH"+lost, "install git")
		return
	}
	out, err := repo.Run(ctx, nil, "version")
	version := strings.TrimSpace(string(out))
	var major, minor int
	if err == nil {
		_, err = fmt.Sscanf(version, "git version %d.%d", &major, &minor)
	}
	switch {
	case err != nil:
		c.report(Warning, fmt.Sprintf("git does not work%s: %v", lost, err), "run `git version` to see why")
		return
	case slices.Compare([]int{major, minor}, []int{2, 38}) < 0:
		c.report(Warning, version+" is too old to merge worktrees", "install git 2.38 or later")
	default:
		c.ok("%s", version)
	}
	if _, err := os.Lstat(filepath.Join(e.project, ".git")); err == nil {
		if _, err := repo.Run(ctx, nil, "rev-parse", "--git-dir"); err != nil {
			c.report(Warning, fmt.Sprintf("git refuses %s%s: %v", e.project, lost, err), "run `git status` there, and do as it says")
		}
	}
}

func (e *exam) checkSandbox() {
	c := e.check("sandbox")
	switch backstop, err := sandbox.Active(e.env); {
	case err != nil:
		cause, fix, found := strings.Cut(err.Error(), "): ")
		if found {
			cause += ")"
		} else {
			fix = "for readonly, use a harness that keeps it by itself; `reins features` shows which"
		}
		c.report(Warning, cause+", so some harnesses refuse readonly", fix)
	case backstop.Caveat != "":
		c.report(Note, backstop.Name+". "+backstop.Caveat, "")
	default:
		c.ok("%s", backstop.Name)
	}
}
