package launch

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/proc"
)

const (
	shellLimit = 5 * time.Second
	// pathMark sets the answer apart from what start-up files print.
	pathMark = "reins-path="
	// pathQuery means the same in every shell. Fish's own $PATH is a list.
	pathQuery = `/bin/sh -c 'echo; echo "` + pathMark + `$PATH"'`
)

// loginPaths holds a func() ([]string, error) for each shell and home.
var loginPaths sync.Map

// loginPath returns the folders that a terminal would have on its PATH. The shell
// that env names, if any, is asked once in the life of the process.
func loginPath(env []string) ([]string, error) {
	shell, home := proc.Getenv(env, "SHELL"), proc.Getenv(env, "HOME")
	if !filepath.IsAbs(shell) || runtime.GOOS == "windows" {
		return nil, nil
	}
	answer, _ := loginPaths.LoadOrStore([2]string{shell, home}, sync.OnceValues(func() ([]string, error) {
		path, err := askShell(shell, env, shellLimit)
		if err != nil {
			return nil, fmt.Errorf("the login shell %s did not give its PATH (%w)", shell, err)
		}
		return validFolders(path), nil
	}))
	return answer.(func() ([]string, error))()
}

// askShell runs under the guard, which keeps an interactive shell off our
// terminal and ends whatever its start-up files leave running.
func askShell(shell string, env []string, limit time.Duration) (string, error) {
	args := []string{"-l", "-i", "-c", pathQuery} // installers write to .bashrc and .zshrc
	if strings.HasSuffix(shell, "csh") {
		args = args[1:] // it takes -l only alone
	}
	// Not in the workspace, where a hook such as direnv's would give the project a say.
	p, err := proc.Start(proc.Spec{Path: shell, Args: args, Env: proc.Environ(env), Dir: "/"})
	if err != nil {
		return "", err
	}
	ctx, kill := context.WithTimeout(context.Background(), limit)
	stop := func() { _ = p.Stop(ctx) }
	defer stop()
	defer kill()
	defer context.AfterFunc(ctx, stop)()
	_ = p.Close() // a start-up file may ask a question

	for lines := bufio.NewScanner(p); lines.Scan(); {
		if path, ok := strings.CutPrefix(lines.Text(), pathMark); ok {
			return path, nil
		}
	}
	if err = p.Wait(); ctx.Err() != nil {
		return "", fmt.Errorf("no answer within %v", limit)
	}
	return "", cmp.Or(err, errors.New("no answer"))
}

// validFolders keeps the absolute folders of a PATH that exist. Fish joins a
// quoted list with spaces, so an entry that is no folder may be several.
func validFolders(path string) (folders []string) {
	for _, entry := range filepath.SplitList(path) {
		if fspath.IsFolder(entry) {
			folders = append(folders, entry)
		} else {
			folders = append(folders, filepath.SplitList(strings.ReplaceAll(entry, " /", ":/"))...)
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) || !fspath.IsFolder(folder) })
}
