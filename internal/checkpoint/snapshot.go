package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// What one snapshot copies at most.
const (
	maxFileBytes = 32 << 20
	maxBytes     = 512 << 20
	maxNewFiles  = 10_000
)

// A record is a state as it is stored: a commit whose message lists its gaps.
type record struct {
	tree string
	// gaps are the files that exist but are not in the tree, and why. A folder
	// ends with a slash.
	gaps map[string]gap
}

type gap byte

const (
	ignored gap = 'i'
	nested  gap = 'n' // another repository
	skipped gap = 's' // too much to copy, or unreadable
)

// hides reports whether the record cannot tell if a file existed.
func (c record) hides(name string) bool {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if c.gaps[folder+"/"] != 0 {
			return true
		}
	}
	return c.gaps[name] != 0
}

func (r *Repo) writeRecord(c record) (State, error) {
	text := fmt.Appendf(nil, "tree %s\nauthor Reins <> 0 +0000\ncommitter Reins <> 0 +0000\n\n", c.tree)
	for _, name := range slices.Sorted(maps.Keys(c.gaps)) {
		text = fmt.Appendf(text, "%c%q\n", c.gaps[name], name)
	}
	id, err := r.objects().put("commit", text)
	return State(id), err
}

// readRecord returns the zero record for a state that is not a snapshot.
func (r *Repo) readRecord(state State) record {
	kind, text, err := r.objects().read(string(state))
	if err != nil || kind != "commit" {
		return record{}
	}
	header, message, _ := strings.Cut(text, "\n\n")
	tree, _, _ := strings.Cut(strings.TrimPrefix(header, "tree "), "\n")
	c := record{tree, map[string]gap{}}
	for line := range strings.Lines(message) {
		if name, err := strconv.Unquote(strings.TrimSpace(line[1:])); err == nil {
			c.gaps[name] = gap(line[0])
		}
	}
	return c
}

// Skipped returns the files that to leaves out, though they are not ignored, and from did not.
func (r *Repo) Skipped(from, to State) (names []string) {
	if from == to {
		return nil
	}
	before := r.readRecord(from)
	for name, why := range r.readRecord(to).gaps {
		if why == skipped && !before.hides(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Ignores reports whether a state leaves out the folder that r was opened by.
func (r *Repo) Ignores(state State) bool {
	return r.opened != "." && r.readRecord(state).hides(r.opened+"/*")
}

// Snapshot records the checkout's files as they are, but for those that git
// ignores, those of other repositories, and what is too much to copy.
func (r *Repo) Snapshot(ctx context.Context) (state State, err error) {
	err = r.Hold(ctx, func(r *Repo) error {
		stamp := r.stamp()
		old, _ := os.ReadFile(r.path("stamp"))
		if state, err = r.snapshot(ctx, stamp, string(old) != stamp); err != nil && ctx.Err() == nil {
			// A file went while it was read, or our index was left in a bad way.
			state, err = r.snapshot(ctx, stamp, true)
		}
		if err != nil {
			return err
		}
		return r.pin(state)
	})
	return state, err
}

func (r *Repo) snapshot(ctx context.Context, stamp string, afresh bool) (State, error) {
	s, err := r.survey(ctx, afresh)
	if err != nil {
		return "", err
	}
	s.trim()
	if len(s.drop) > 0 {
		if _, err := r.git().Run(ctx, terminated(s.drop, "\x00"), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	if len(s.take) > 0 {
		names := terminated(slices.Sorted(maps.Keys(s.take)), "\x00")
		if _, err := r.alone().Run(ctx, names, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	head, _ := os.ReadFile(r.path("HEAD"))
	tree := r.readRecord(State(strings.TrimSpace(string(head)))).tree
	if tree == "" || s.staged || len(s.drop)+len(s.take) > 0 {
		out, err := r.git().Run(ctx, nil, "write-tree", "--missing-ok")
		if err != nil {
			return "", err
		}
		tree = strings.TrimSpace(string(out))
	}
	state, err := r.writeRecord(record{tree, s.gaps})
	if err != nil {
		return "", err
	}
	if s.rulesChanged && !afresh {
		stamp = "" // a file that is ignored from now on is followed no further than this
	}
	return state, errors.Join(r.write("HEAD", string(state)+"\n"), r.write("stamp", stamp))
}

// A survey is how the checkout differs from our index.
type survey struct {
	top string
	// drop leaves the index, and then take enters it.
	drop []string
	take map[string]candidate
	gaps map[string]gap
	// staged is set if the index differs from the last state.
	staged       bool
	rulesChanged bool
}

type candidate struct {
	bytes   int64
	indexed bool
}

func (r *Repo) survey(ctx context.Context, afresh bool) (*survey, error) {
	var misleading []string
	doubted := make(chan error, 1)
	if afresh {
		settings, err := r.create(ctx)
		if err = cmp.Or(err, r.copyIndex()); err != nil {
			return nil, err
		}
		go func() {
			misleading, err = r.misleading(ctx, settings)
			doubted <- err
		}()
	} else {
		doubted <- nil
	}
	status, err := r.status(ctx)
	if err = cmp.Or(err, <-doubted); err != nil {
		return nil, err
	}

	s := &survey{top: r.Top, take: map[string]candidate{}, gaps: map[string]gap{}}
	for _, name := range misleading {
		s.drop = append(s.drop, name)
		s.consider(name, true)
	}
	for _, line := range status {
		switch code, name := line[:2], line[3:]; {
		case code == "!!":
			s.gaps[name] = ignored
		case strings.HasSuffix(name, "/"):
			s.gaps[name] = nested
		case code[1] == ' ':
			s.staged = true
		case code == " D":
			delete(s.take, name) // it may be seen through a link that has replaced its folder
			s.drop = append(s.drop, name)
		default:
			s.consider(name, code != "??")
		}
	}
	return s, nil
}

func (r *Repo) status(ctx context.Context) ([]string, error) {
	if err := r.copyExcludes(); err != nil {
		return nil, err
	}
	out, err := r.git().Run(ctx, nil, "status", "--porcelain", "-z", "--no-renames",
		"--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
	return records(out), err
}

// consider decides on a file that our index lacks or has wrong.
func (s *survey) consider(name string, indexed bool) {
	s.rulesChanged = s.rulesChanged || path.Base(name) == ".gitignore"
	file := filepath.Join(s.top, name)
	switch info, err := os.Lstat(file); {
	case errors.Is(err, fs.ErrNotExist):
		s.drop = append(s.drop, name)
	case err == nil && info.IsDir(): // in the place of a file; git lists what it holds
		s.drop = append(s.drop, name)
	case err == nil && info.Mode()&fs.ModeSymlink != 0,
		err == nil && info.Mode().IsRegular() && info.Size() <= maxFileBytes && readable(file):
		s.take[name] = candidate{info.Size(), indexed}
	default:
		s.skip(name, indexed)
	}
}

func readable(name string) bool {
	file, err := os.Open(name)
	return err == nil && file.Close() == nil
}

func (s *survey) skip(name string, indexed bool) {
	delete(s.take, name)
	s.gaps[name] = skipped
	if indexed {
		s.drop = append(s.drop, name)
	}
}

// trim skips the heaviest top-level folders until the rest is within bounds, so
// that a node_modules which nobody has ignored does not cost the others theirs.
func (s *survey) trim() {
	type load struct {
		names        []string
		files, bytes int64
	}
	share := func(l *load) float64 { return max(float64(l.files)/maxNewFiles, float64(l.bytes)/maxBytes) }
	folders := map[string]*load{}
	for name, c := range s.take {
		folder, _, _ := strings.Cut(name, "/")
		if folders[folder] == nil {
			folders[folder] = &load{}
		}
		l := folders[folder]
		l.names, l.bytes = append(l.names, name), l.bytes+c.bytes
		if !c.indexed {
			l.files++
		}
	}
	var total load
	for _, l := range slices.SortedFunc(maps.Values(folders), func(a, b *load) int { return cmp.Compare(share(a), share(b)) }) {
		if more := (load{files: total.files + l.files, bytes: total.bytes + l.bytes}); share(&more) <= 1 {
			total = more
			continue
		}
		for _, name := range l.names {
			if indexed := s.take[name].indexed; !indexed || total.bytes+l.bytes > maxBytes {
				s.skip(name, indexed)
			}
		}
	}
}
