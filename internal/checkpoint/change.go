package checkpoint

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
)

// Git's modes.
const (
	plainMode      = "100644"
	executableMode = "100755"
	linkMode       = "120000"
	submoduleMode  = "160000"
	folderMode     = "40000"
	absentMode     = "000000"
)

// A Version is a file's content and mode. The zero value is no file.
type Version struct{ mode, id string }

func (v Version) exists() bool { return v != Version{} }

// A Change takes one file from one version to another.
type Change struct {
	// Path is slash-separated, from the top of the checkout.
	Path     string
	From, To Version
	// mixed is set if somebody else changed the file on the way.
	mixed bool
}

// Changes are in the order of their paths.
type Changes []Change

// Changes compares two states. A file that one of them could not see is not
// taken to have come or gone: one that is no longer ignored is not new.
func (r *Repo) Changes(ctx context.Context, from, to State) (changes Changes, err error) {
	if from == to {
		return nil, nil
	}
	err = r.use(ctx, func(r *Repo) error {
		out, err := r.git().Run(ctx, nil, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none",
			"--end-of-options", string(from), string(to), "--")
		if err != nil {
			return err
		}
		before, after := r.readRecord(from), r.readRecord(to)
		submodules := record{gaps: map[string]gap{}}
		for pair := range slices.Chunk(records(out), 2) {
			f := strings.Fields(pair[0][1:]) // :mode mode id id status
			c := Change{Path: pair[1], From: version(f[0], f[2]), To: version(f[1], f[3])}
			if c.From.mode == submoduleMode || c.To.mode == submoduleMode {
				submodules.gaps[c.Path], submodules.gaps[c.Path+"/"] = nested, nested
			}
			changes = append(changes, c)
		}
		changes = slices.DeleteFunc(changes, func(c Change) bool {
			return submodules.hides(c.Path) || !c.From.exists() && before.hides(c.Path) || !c.To.exists() && after.hides(c.Path)
		})
		return nil
	})
	return changes, err
}

func version(mode, id string) Version {
	if mode == absentMode {
		return Version{}
	}
	return Version{mode, id}
}

// Sum returns what a series of changes comes to.
func Sum(series ...Changes) Changes {
	net := map[string]Change{}
	for _, c := range slices.Concat(series...) {
		if earlier, ok := net[c.Path]; ok {
			c.From, c.mixed = earlier.From, earlier.mixed || earlier.To != c.From
		}
		net[c.Path] = c
	}
	maps.DeleteFunc(net, func(_ string, c Change) bool { return c.From == c.To })
	return sorted(net)
}

func sorted(byPath map[string]Change) Changes {
	return slices.SortedFunc(maps.Values(byPath), func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
}

// Reverse returns the changes that take these back.
func (changes Changes) Reverse() Changes {
	reversed := slices.Clone(changes)
	for i, c := range changes {
		reversed[i].From, reversed[i].To = c.To, c.From
	}
	return reversed
}

// sides writes two states that hold only the changed files.
func (r *Repo) sides(changes Changes) (from, to State, err error) {
	before, after := map[string]Version{}, map[string]Version{}
	for _, c := range changes {
		if c.From.exists() {
			before[c.Path] = c.From
		}
		if c.To.exists() {
			after[c.Path] = c.To
		}
	}
	o := r.objects()
	fromID, err := o.putTree(before)
	if err != nil {
		return "", "", err
	}
	toID, err := o.putTree(after)
	return State(fromID), State(toID), err
}

// Keep returns two states that differ by just these changes, and borrow nothing:
// they last whatever becomes of the user's objects.
func (r *Repo) Keep(ctx context.Context, changes Changes) (from, to State, err error) {
	err = r.use(ctx, func(r *Repo) error {
		o := r.objects()
		var borrowed []string
		for _, c := range changes {
			for _, v := range []Version{c.From, c.To} {
				if v.exists() && !o.has(v.id) {
					borrowed = append(borrowed, v.id)
				}
			}
		}
		err := r.readBlobs(ctx, borrowed, func(_ int, size int64, content io.Reader) error {
			_, err := o.copy("blob", size, content)
			return err
		})
		if err == nil {
			from, to, err = r.sides(changes)
		}
		if err != nil {
			return err
		}
		return r.pin(from, to)
	})
	return from, to, err
}
