package worktree

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/reins/reins/internal/git"
)

// quiet keeps the repository's hooks and daemons out of our commands, and the
// user's settings from changing what they do.
const quiet = "GIT_CONFIG_PARAMETERS='core.hooksPath=" + os.DevNull + "' 'core.fsmonitor=false' 'core.splitIndex=false' " +
	"'core.safecrlf=false' 'core.ignoreStat=false' 'submodule.recurse=false' 'merge.directoryRenames=false' 'gc.auto=0'"

// author signs our own commits, for which the user need have no name.
var author = []string{"GIT_AUTHOR_NAME=Reins", "GIT_AUTHOR_EMAIL=reins@localhost", "GIT_COMMITTER_NAME=Reins", "GIT_COMMITTER_EMAIL=reins@localhost"}

// A shell runs git in one checkout, and skips every command after its first error.
type shell struct {
	ctx  context.Context
	repo git.Repo
	err  error
}

func (h Host) shell(ctx context.Context, top string) *shell {
	// A checkout that has lost its .git must not be taken for part of one above it.
	return &shell{ctx: ctx, repo: git.Repo{Dir: top, Env: h.Env}.With(quiet, "GIT_CEILING_DIRECTORIES="+filepath.Dir(top))}
}

// git returns what the command printed, without the last newline.
func (s *shell) git(args ...string) string { return s.feed("", args...) }

func (s *shell) feed(input string, args ...string) string {
	if s.err != nil {
		return ""
	}
	var out []byte
	out, s.err = s.repo.Run(s.ctx, strings.NewReader(input), args...)
	return strings.TrimSuffix(string(out), "\n")
}

// try is for a command that says no by exiting with 1.
func (s *shell) try(args ...string) (out string, yes bool) {
	if s.err != nil {
		return "", false
	}
	out = s.git(args...)
	if exit, ok := errors.AsType[*exec.ExitError](s.err); ok && exit.ExitCode() == 1 {
		s.err = nil
		return out, false
	}
	return out, s.err == nil
}

// with runs commands with more variables.
func (s *shell) with(variables []string, commands func()) {
	plain := s.repo
	defer func() { s.repo = plain }()
	s.repo = plain.With(variables...)
	commands()
}

// resolve returns the object that a name stands for, or "" if there is none.
func (s *shell) resolve(name string) string {
	id, _ := s.try("rev-parse", "--quiet", "--verify", name)
	return id
}

// commit wraps a tree in a commit, whose parent may be empty.
func (s *shell) commit(tree, parent, message string) (id string) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	s.with(author, func() { id = s.git(args...) })
	return id
}

// terminated is the reverse of fields.
func terminated(names []string) string { return strings.Join(names, "\x00") + "\x00" }

// fields splits the output of a command that was given -z.
func fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
