//go:build unix

package proc_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/testbed"
)

func program(t *testing.T, bed *testbed.Bed, name, content string) string {
	t.Helper()
	path := bed.WriteFile(name, content)
	must(t, os.Chmod(path, 0o755))
	return path
}

func TestFind(t *testing.T) {
	bed := testbed.New(t)
	t.Chdir(bed.Dir)
	for _, name := range []string{"path/both", "known/both", "known/known", "known/shadowed", "local"} {
		program(t, bed, name, "")
	}
	bed.WriteFile("path/shadowed", "")
	bed.WriteFile("path/plain", "")
	env := []string{"PATH=.::" + bed.Path("path")}
	for name, want := range map[string]string{
		"both":     "/path/both",
		"known":    "/known/known",
		"shadowed": "/known/shadowed",
		"./local":  "/local",
		"local":    "local was not found in /path, /known",
		"./absent": "/absent: there is no such file",
		"plain":    "/path/plain: the file is not executable; allow it with chmod +x",
	} {
		got, err := proc.Find(name, env, bed.Path("known"), bed.Path("path"))
		if err != nil {
			got = err.Error()
		}
		if got = strings.ReplaceAll(got, bed.Dir, ""); got != want {
			t.Errorf("Find(%q) = %s, want %s", name, got, want)
		}
	}
}

func TestStartNamesWhatIsWrong(t *testing.T) {
	bed := testbed.New(t)
	script := program(t, bed, "script", "#!/bin/sh\n")
	for _, c := range []struct {
		path, dir, want string
		missing         bool
	}{
		{path: bed.Path("absent"), want: "there is no such file", missing: true},
		{path: program(t, bed, "env", "#!/usr/bin/env no-such\n"), want: "interpreter: no-such was not found in /", missing: true},
		{path: program(t, bed, "split", "#!/usr/bin/env -S no-such --flag\n"), want: "interpreter: no-such was not found in /", missing: true},
		{path: program(t, bed, "absolute", "#! /no/such -x\n"), want: "interpreter: /no/such: there is no such file", missing: true},
		{path: program(t, bed, "crlf", "#!/bin/sh\r\n"), want: "save it with LF line endings"},
		{path: program(t, bed, "bom", "\ufeff#!/bin/sh\n"), want: "begin a script with a #! line"},
		{path: program(t, bed, "foreign", "\x00\x01"), want: "install a build for this system"},
		{path: bed.WriteFile("plain", "#!/bin/sh\n"), want: "chmod +x"},
		{path: bed.Home, want: "it is a folder"},
		{path: script, dir: bed.Path("gone"), want: "working folder " + bed.Path("gone")},
	} {
		_, err := proc.Start(proc.Spec{Path: c.path, Dir: c.dir, Env: bed.Env})
		if err == nil || !strings.Contains(err.Error(), c.path) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: error = %v, want its path and %q", filepath.Base(c.path), err, c.want)
		}
		if got := errors.Is(err, exec.ErrNotFound); got != c.missing {
			t.Errorf("%s: is ErrNotFound = %v, want %v", filepath.Base(c.path), got, c.missing)
		}
	}
}
