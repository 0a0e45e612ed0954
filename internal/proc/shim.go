package proc

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxShims is how many shims may lead to each other. Yarn makes two.
const maxShims = 4

// unshim returns the command line that runs a program on Windows. For the .cmd
// shim of a package manager that is its target's, since cmd.exe would cut an
// argument at a newline and run what follows an ampersand.
func unshim(path string, args, env []string) ([]string, error) {
	for range maxShims {
		if ext := strings.ToLower(filepath.Ext(path)); ext != ".cmd" && ext != ".bat" {
			return append([]string{path}, args...), nil
		}
		s, ok := readShim(path)
		if !ok {
			break
		}
		if s.interpreter != "" {
			program, err := s.findInterpreter(env)
			if err != nil {
				return nil, fmt.Errorf("it needs an interpreter: %w", err)
			}
			return slices.Concat([]string{program}, s.flags, []string{s.target}, args), nil
		}
		path = s.target
	}
	if slices.ContainsFunc(args, func(arg string) bool { return strings.ContainsAny(arg, "\r\n\"%&|<>^") }) {
		return nil, errors.New("it is a batch file, and cmd.exe would change its arguments; name the program that it runs instead")
	}
	return append([]string{path}, args...), nil
}

// A shim is a batch file that passes its arguments on to a target.
type shim struct {
	dir, target string
	// interpreter, if set, runs the target, and flags go before that.
	interpreter string
	flags       []string
}

func readShim(path string) (s shim, ok bool) {
	const beside = `"%~?dp0%?\\?`
	text := string(head(path))
	// The target is all that the line runs, or else follows an interpreter and its flags.
	call := regexp.MustCompile(`(?im)(?:^\s*@?|("%_prog%"|` + beside + `\w+\.exe")((?: +-\S+)*) +)` + beside + `([^"]+)" +%\*`).
		FindStringSubmatch(text)
	if call == nil {
		return s, false
	}
	s.dir, s.flags = filepath.Dir(path), strings.Fields(call[2])
	s.target = filepath.Join(s.dir, filepath.FromSlash(strings.ReplaceAll(call[3], `\`, "/")))
	if call[1] == "" {
		return s, true
	}
	program := regexp.MustCompile(`(?i)` + beside + `(\w+)\.exe"`).FindStringSubmatch(text)
	if program == nil {
		return s, false
	}
	s.interpreter = program[1]
	return s, true
}

// findInterpreter prefers the one beside the shim, as the shim does.
func (s shim) findInterpreter(env []string) (string, error) {
	if path, err := Find(s.interpreter, nil, s.dir); err == nil {
		return path, nil
	}
	return Find(s.interpreter, env)
}
