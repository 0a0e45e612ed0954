package skill

import (
	"path/filepath"
	"slices"

	"github.com/reins/reins/internal/fspath"
)

// A Root is a folder that holds a folder for each skill.
type Root struct {
	Dir string
	// Within, if set, is a folder outside which nothing is read: a project's
	// symbolic link must not expose the user's files.
	Within string
}

// Roots returns where to look for skills, by precedence: the project's folders,
// from the workspace up to the project's root, and then the user's. A relative
// harness folder is the project's. An empty argument adds no root.
func Roots(configDir, userHome, workspace, projectRoot string, harnessDirs []string) []Root {
	shared := filepath.Join(".agents", "skills")
	relative := []string{filepath.Join(".reins", "skills"), shared}
	var users []string
	if configDir != "" {
		users = append(users, filepath.Join(configDir, "skills"))
	}
	if userHome != "" {
		users = append(users, filepath.Join(userHome, shared))
	}
	for _, dir := range harnessDirs {
		if filepath.IsAbs(dir) {
			users = append(users, filepath.Clean(dir))
		} else if filepath.IsLocal(dir) {
			relative = append(relative, dir)
		}
	}

	var roots []Root
	add := func(r Root) {
		if !slices.Contains(roots, r) {
			roots = append(roots, r)
		}
	}
	folders := upTo(projectRoot, workspace)
	for _, folder := range folders {
		for _, dir := range relative {
			// In a workspace that is the home, these are still the user's own.
			if dir = filepath.Join(folder, dir); !slices.Contains(users, dir) {
				add(Root{Dir: dir, Within: folders[len(folders)-1]})
			}
		}
	}
	for _, dir := range users {
		add(Root{Dir: dir})
	}
	return roots
}

// upTo returns dir and, if it is under top, its parents as far as top.
func upTo(top, dir string) []string {
	if dir == "" {
		return nil
	}
	below, inside := fence(top).local(dir)
	if !inside {
		// One of the two may have been given with its links resolved.
		below, inside = fence(fspath.Real(top)).local(fspath.Real(dir))
	}
	if top == "" || !inside {
		return []string{filepath.Clean(dir)}
	}
	var folders []string
	for ; below != "."; below = filepath.Dir(below) {
		folders = append(folders, filepath.Join(top, below))
	}
	return append(folders, filepath.Clean(top))
}
