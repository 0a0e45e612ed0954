package reins

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/reins/reins/internal/workspace"
)

// Trust lets harnesses run the hooks, plugins and MCP commands of the project
// that holds dir. It returns the project's folder.
func (rt *Runtime) Trust(ctx context.Context, dir string) (project string, err error) {
	if project, err = rt.project(ctx, dir); err != nil {
		return "", err
	}
	return project, rt.store.Trust(ctx, project)
}

// Distrust undoes [Runtime.Trust], and forgets what was always allowed there.
func (rt *Runtime) Distrust(ctx context.Context, dir string) (project string, err error) {
	if project, err = rt.project(ctx, dir); err != nil {
		return "", err
	}
	return project, rt.store.Distrust(ctx, project)
}

// Trusted reports whether the project that holds dir is trusted.
func (rt *Runtime) Trusted(ctx context.Context, dir string) (project string, trusted bool, err error) {
	if project, err = rt.project(ctx, dir); err != nil {
		return "", false, err
	}
	trusted, err = rt.store.Trusted(ctx, project)
	return project, trusted, err
}

// project returns the folder that holds the trust and the grants of a workspace.
// That of a session's worktree is the user's checkout.
func (rt *Runtime) project(ctx context.Context, dir string) (string, error) {
	dir, err := folder(dir)
	if err != nil {
		return "", err
	}
	top := workspace.Root(dir)
	w, err := rt.store.WorktreeAt(ctx, top)
	return cmp.Or(w.Project, top), err
}

// folder returns the real path of a folder. An empty name is the current one.
func folder(name string) (string, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", invalid("%s is not a folder; name one that exists", path)
	}
	return filepath.EvalSymlinks(path)
}
