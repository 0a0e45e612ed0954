package policy

import (
	"path/filepath"
	"strings"

	"github.com/reins/reins/event"
)

// twins returns the places of a file in a worktree and in its originals. What
// is denied in one is denied in all, or a copy would be a way around a rule.
func (p Policy) twins(file string) (twins []string) {
	if p.Worktree == "" {
		return nil
	}
	tops := append([]string{p.Worktree}, p.Originals...)
	for _, top := range tops {
		if rel, ok := below(top, file); ok {
			for _, other := range tops {
				twins = append(twins, filepath.Join(other, rel))
			}
		}
	}
	return twins
}

// original returns the file in the user's checkout that one in the worktree is
// a copy of, and any other as it is. What is allowed there is allowed in the
// copy, but not the other way round.
func (p Policy) original(file string) string {
	if p.Worktree == "" {
		return file
	}
	if rel, ok := below(p.Worktree, file); ok {
		return filepath.Join(p.Originals[0], rel)
	}
	return file
}

// ForProject returns a grant as it will outlast the worktree that it was given in.
func (p Policy) ForProject(grant string) string {
	r, err := ParseRule(grant)
	if err != nil || p.Worktree == "" || r.Kind != event.Read && r.Kind != event.Edit {
		return grant
	}
	if rest, ok := strings.CutPrefix(r.Pattern, escapePath(p.Worktree)+"/"); ok {
		r.Pattern = escapePath(p.Originals[0]) + "/" + rest
	}
	return r.String()
}
