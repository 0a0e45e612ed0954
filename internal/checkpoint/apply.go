package checkpoint

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A ConflictError names the files that are not as the changes expect.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string { return "changed since: " + List(e.Paths) }

// List quotes the first few paths for a message.
func List(paths []string) string {
	const most = 20
	var quoted []string
	for _, name := range paths[:min(len(paths), most)] {
		quoted = append(quoted, fmt.Sprintf("%q", name))
	}
	list := strings.Join(quoted, ", ")
	if len(paths) > most {
		list += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	return list
}

// Restore makes the checkout hold a state's files.
func (r *Repo) Restore(ctx context.Context, state State) error {
	return r.Hold(ctx, func(r *Repo) error {
		now, err := r.Snapshot(ctx)
		if err != nil {
			return err
		}
		changes, err := r.Changes(ctx, now, state)
		if err == nil {
			_, err = r.Apply(ctx, changes, true)
		}
		return err
	})
}

// Apply makes all of the changes in the checkout, or none. Unless forced, it
// stops with a [*ConflictError] at files that hold anybody else's work. It
// returns what it did, whose reverse brings back all that it replaced.
func (r *Repo) Apply(ctx context.Context, changes Changes, force bool) (done Changes, err error) {
	err = r.use(ctx, func(r *Repo) error {
		root, err := os.OpenRoot(r.Top)
		if err != nil {
			return err
		}
		defer root.Close()
		c := checkout{root, r.objects()}
		steps, conflicts, err := c.plan(changes)
		if err != nil {
			return err
		}
		if len(conflicts) > 0 && !force {
			return &ConflictError{conflicts}
		}
		for _, step := range steps {
			if step.From.exists() && !c.objects.has(step.From.id) {
				if step.From, err = c.look(step.Path, c.objects.copy); err != nil {
					return err
				}
			}
			if step.From != step.To {
				done = append(done, step)
			}
		}
		if len(done) == 0 {
			return nil
		}
		return r.swap(ctx, c, steps)
	})
	if err != nil {
		return nil, err
	}
	return done, nil
}

// A checkout is the user's files, with no way out of it through a link.
type checkout struct {
	*os.Root
	objects objects
}

// plan returns the changes from the files as they are now, with the removal of
// whatever is in their way, and the paths at which that was not expected.
func (c checkout) plan(changes Changes) (steps Changes, conflicts []string, err error) {
	wanted := map[string]Change{}
	for _, change := range changes {
		wanted[change.Path] = change
	}
	for _, change := range changes {
		if !change.To.exists() {
			continue
		}
		obstacles, err := c.obstacles(change.Path)
		if err != nil {
			return nil, nil, err
		}
		for _, name := range obstacles {
			if _, ok := wanted[name]; !ok {
				wanted[name] = Change{Path: name}
			}
		}
	}
	name := func(kind string, size int64, content io.Reader) (string, error) {
		return c.objects.name(io.Discard, kind, size, content)
	}
	for _, change := range sorted(wanted) {
		now, err := c.look(change.Path, name)
		if err != nil {
			return nil, nil, err
		}
		if !now.matches(change.To) && (!now.matches(change.From) || change.mixed) {
			conflicts = append(conflicts, change.Path)
		}
		steps = append(steps, Change{Path: change.Path, From: now, To: change.To})
	}
	return steps, conflicts, nil
}

func (v Version) matches(other Version) bool { return v == other || !hasModes && v.id == other.id }

// blocker returns the file or link that stands where a path needs a folder.
func (c checkout) blocker(name string) string {
	for i, char := range []byte(name) {
		if char != '/' {
			continue
		}
		if info, err := c.Lstat(name[:i]); err == nil && !info.IsDir() {
			return name[:i]
		}
	}
	return ""
}

// obstacles returns the files that must go before there can be one of that name.
func (c checkout) obstacles(name string) (names []string, err error) {
	if blocker := c.blocker(name); blocker != "" {
		return []string{blocker}, nil
	}
	if info, _ := c.Lstat(name); info == nil || !info.IsDir() {
		return nil, nil
	}
	folder := filepath.Join(c.Name(), name)
	err = filepath.WalkDir(folder, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, path.Join(name, filepath.ToSlash(file[len(folder):])))
		}
		return err
	})
	return names, err
}

// look returns the version of a file that is there now, with the id that name gives it.
func (c checkout) look(file string, name func(kind string, size int64, content io.Reader) (string, error)) (Version, error) {
	if c.blocker(file) != "" {
		return Version{}, nil
	}
	info, err := c.Lstat(file)
	switch {
	case os.IsNotExist(err), err == nil && info.IsDir():
		return Version{}, nil
	case err != nil:
		return Version{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := c.Readlink(file)
		if err != nil {
			return Version{}, err
		}
		id, err := name("blob", int64(len(target)), strings.NewReader(filepath.ToSlash(target)))
		return Version{linkMode, id}, err
	case !info.Mode().IsRegular():
		return Version{}, fmt.Errorf("%q is neither a file nor a link; move it away", file)
	}
	content, err := c.Open(file)
	if err != nil {
		return Version{}, err
	}
	defer content.Close()
	v := Version{mode: plainMode}
	if info.Mode()&0o100 != 0 {
		v.mode = executableMode
	}
	v.id, err = name("blob", info.Size(), content)
	return v, err
}
