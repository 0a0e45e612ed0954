package proc

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// notFound is an [exec.ErrNotFound] in more helpful words.
type notFound string

func (e notFound) Error() string { return string(e) }
func (notFound) Unwrap() error   { return exec.ErrNotFound }

// Find returns the absolute path of a program, looking on env's PATH and then in
// dirs. A name with a separator is a path already. If there is no such file, the
// error wraps [exec.ErrNotFound] and says where it looked.
func Find(program string, env []string, dirs ...string) (string, error) {
	if filepath.Base(program) != program {
		path, err := filepath.Abs(program)
		if err != nil {
			return "", err
		}
		found, err := executable(path)
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		return found, nil
	}
	var looked []string
	var unusable error
	for _, dir := range append(filepath.SplitList(Getenv(env, "PATH")), dirs...) {
		// A relative folder would let a project supply the program.
		if !filepath.IsAbs(dir) || slices.Contains(looked, dir) {
			continue
		}
		looked = append(looked, dir)
		path := filepath.Join(dir, program)
		found, err := executable(path)
		if err == nil {
			return found, nil
		}
		if unusable == nil && errors.Is(err, errNotExecutable) {
			unusable = fmt.Errorf("%s: %w", path, err)
		}
	}
	switch {
	case unusable != nil:
		return "", unusable
	case looked == nil:
		return "", notFound(program + " was not found, as PATH is empty")
	}
	return "", notFound(program + " was not found in " + strings.Join(looked, ", "))
}

var errNotExecutable = errors.New("the file is not executable; allow it with chmod +x")

// executable returns path, with the extension that makes it a program on Windows.
func executable(path string) (string, error) {
	found, err := exec.LookPath(path)
	if err == nil {
		return found, nil
	}
	info, errStat := os.Stat(path)
	switch {
	case errors.Is(errStat, fs.ErrNotExist):
		return "", notFound("there is no such file")
	case errStat != nil:
		return "", errors.Unwrap(errStat)
	case info.IsDir():
		return "", errors.New("it is a folder, not a program")
	case errors.Is(err, fs.ErrPermission):
		return "", errNotExecutable
	}
	return "", errors.Unwrap(err)
}

// Check finds the faults that the system would report under the wrong file's name.
func (s Spec) Check() error {
	if s.Dir != "" {
		if info, err := os.Stat(s.Dir); err != nil || !info.IsDir() {
			return fmt.Errorf("its working folder %s does not exist", s.Dir)
		}
	}
	if _, err := executable(s.Path); err != nil || runtime.GOOS == "windows" {
		return err
	}
	return checkInterpreter(s.Path, s.Env)
}

// HasInterpreter reports whether a program needs none, or env's PATH leads to it.
func HasInterpreter(path string, env []string) bool {
	err := checkInterpreter(path, env)
	if runtime.GOOS == "windows" {
		_, err = unshim(path, nil, env)
	}
	return !errors.Is(err, exec.ErrNotFound)
}

// Interpreter returns the program that runs a script, or nothing for any other file.
func Interpreter(path string) string { return interpreter(head(path)) }

func checkInterpreter(path string, env []string) error {
	name := Interpreter(path)
	if strings.HasSuffix(name, "\r") {
		return errors.New("its #! line ends in a carriage return; save it with LF line endings")
	}
	if name != "" {
		if _, err := Find(name, env); err != nil {
			return fmt.Errorf("it needs an interpreter: %w", err)
		}
	}
	return nil
}

// interpreter returns the program that a script's #! line names, looking through
// a plain use of env, with or without -S.
func interpreter(script []byte) string {
	line, _, _ := bytes.Cut(script, []byte("\n"))
	command, ok := strings.CutPrefix(string(line), "#!")
	words := strings.FieldsFunc(command, func(r rune) bool { return r == ' ' || r == '\t' })
	switch {
	case !ok || len(words) == 0:
		return ""
	case len(words) == 2 && filepath.Base(words[0]) == "env" && !strings.HasPrefix(words[1], "-"):
		return words[1]
	case len(words) > 2 && filepath.Base(words[0]) == "env" && words[1] == "-S" && words[2][0] != '-' && !strings.ContainsAny(words[2], `='"$`):
		return words[2]
	}
	return words[0]
}

// head returns the start of a file. A program need not be readable.
func head(path string) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	b := make([]byte, 4<<10)
	n, _ := f.Read(b)
	return b[:n]
}
