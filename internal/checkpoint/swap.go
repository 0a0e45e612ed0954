package checkpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A swap replaces files by renames alone, each of which it can take back.
type swap struct {
	checkout
	// stage is a folder in the checkout, for the files that come and those that go.
	stage string
	back  []func() error
}

func (r *Repo) swap(ctx context.Context, c checkout, steps Changes) error {
	s := &swap{checkout: c, stage: ".reins-" + strings.ToLower(rand.Text()[:8])}
	if err := c.Mkdir(s.stage, 0o700); err != nil {
		return err
	}
	coming := slices.DeleteFunc(slices.Clone(steps), func(step Change) bool { return !step.To.exists() })
	ids := make([]string, len(coming))
	for i, step := range coming {
		ids[i] = step.To.id
	}
	err := r.readBlobs(ctx, ids, func(i int, _ int64, content io.Reader) error { return s.prepare(s.staged(i), coming[i], content) })
	if err == nil {
		err = s.exchange(steps, coming)
	}
	if err != nil {
		for _, back := range slices.Backward(s.back) {
			if stuck := back(); stuck != nil {
				return fmt.Errorf("%w; the files that could not be moved back are in %s: %w", err, s.stage, stuck)
			}
		}
		return errors.Join(err, c.RemoveAll(s.stage))
	}
	for _, step := range steps {
		if step.From.exists() && !step.To.exists() {
			s.tidy(path.Dir(step.Path), r.opened)
		}
	}
	_ = c.RemoveAll(s.stage) // the changes are made, and must be reported so
	return nil
}

func (s *swap) staged(i int) string { return s.stage + "/new" + strconv.Itoa(i) }

// prepare writes a file's new version. It keeps the permissions of the one that
// it replaces, of which git records only whether it is executable.
func (s *swap) prepare(name string, step Change, content io.Reader) error {
	if step.To.mode == linkMode {
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return s.Symlink(string(target), name)
	}
	executable, perm := step.To.mode == executableMode, fs.FileMode(0o666)
	if executable {
		perm = 0o777
	}
	file, err := s.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if old, _ := s.Lstat(step.Path); err == nil && step.From.exists() && old != nil && old.Mode().IsRegular() {
		switch perm = old.Mode().Perm(); {
		case step.From.mode == step.To.mode:
		case executable:
			perm |= perm & 0o444 >> 2
		default:
			perm &^= 0o111
		}
		err = file.Chmod(perm)
		keepOwner(file, old)
	}
	return errors.Join(err, file.Close())
}

// exchange moves all the old files out, and then the new ones in.
func (s *swap) exchange(steps, coming Changes) error {
	for _, step := range steps {
		if step.From.exists() {
			if err := s.remove(step.Path); err != nil {
				return err
			}
		}
	}
	for i, step := range coming {
		if err := s.makeFolder(path.Dir(step.Path)); err != nil {
			return err
		}
		if err := s.remove(step.Path); err != nil { // a folder that is now empty
			return err
		}
		if err := s.move(s.staged(i), step.Path); err != nil {
			return err
		}
	}
	return nil
}

func (s *swap) remove(name string) error {
	if err := s.move(name, s.stage+"/old"+strconv.Itoa(len(s.back))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s *swap) move(from, to string) error {
	err := s.Rename(from, to)
	if err == nil {
		s.back = append(s.back, func() error { return s.Rename(to, from) })
	}
	return err
}

func (s *swap) makeFolder(name string) error {
	if _, err := s.Lstat(name); err == nil || name == "." {
		return err
	}
	if err := s.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	err := s.Mkdir(name, 0o777)
	if err == nil {
		s.back = append(s.back, func() error { return s.Remove(name) })
	}
	return err
}

// tidy removes a folder and those above it for as long as they are empty, but
// not the one that the user works in.
func (s *swap) tidy(folder, workspace string) {
	for ; folder != "." && folder != workspace; folder = path.Dir(folder) {
		if info, err := s.Lstat(folder); err != nil || !info.IsDir() || s.blocker(folder) != "" || s.Remove(folder) != nil {
			return
		}
	}
}
