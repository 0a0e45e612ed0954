package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/textfile"
)

var (
	errOutside   = errors.New("it links to a place outside the project: copy it in, or link to it from your own skills folder")
	errOtherKind = errors.New("it links to a file with another extension: replace the link with a copy")
	errLeaves    = errors.New("it is outside the skill's folder: name a file in that folder")
	errHidden    = errors.New("it is a hidden file, which may hold secrets: read it as any other file on the machine")
	errMissing   = errors.New("it does not exist, or links to something that does not: check the name")
	errIrregular = errors.New("it is a folder, a pipe or a device: only a regular file can be read")
	errTooLarge  = errors.New("it is over the limit of 1 MiB: split it into smaller files")
	errNotText   = errors.New("it is not UTF-8 text: if it is text, save it as UTF-8")
)

// A fence is a folder, without symbolic links, that reads must stay in. The
// empty fence allows any.
type fence string

// local returns a path relative to the fence, if it is inside.
func (f fence) local(path string) (string, bool) {
	return fspath.Below(string(f), path)
}

// resolve follows a path's links. An [os.Root] would refuse an absolute link
// even to a place inside.
func (f fence) resolve(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", explain(err)
	}
	if _, inside := f.local(target); f != "" && !inside {
		return "", errOutside
	}
	return target, nil
}

// resolveFile also keeps a project's link from passing off its .env as a skill.
func (f fence) resolveFile(path string) (string, error) {
	target, err := f.resolve(path)
	if err == nil && f != "" && !strings.EqualFold(filepath.Ext(target), filepath.Ext(path)) {
		return "", errOtherKind
	}
	return target, err
}

// openRoot opens a folder. A link that is swapped in meanwhile cannot lead out.
func (f fence) openRoot(dir string) (*os.Root, error) {
	if f == "" {
		root, err := os.OpenRoot(dir)
		return root, explain(err)
	}
	outer, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, explain(err)
	}
	defer outer.Close()
	name, _ := f.local(dir)
	root, err := outer.OpenRoot(name)
	return root, explain(err)
}

func (f fence) read(path string) (string, error) {
	target, err := f.resolveFile(path)
	if err != nil {
		return "", err
	}
	root, err := f.openRoot(filepath.Dir(target))
	if err != nil {
		return "", err
	}
	defer root.Close()
	return readText(root, filepath.Base(target))
}

// readText reads as [textfile.Read] does, but only text, and only under root.
func readText(root *os.Root, name string) (string, error) {
	// Opening a pipe would otherwise wait for a writer.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", explain(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", errIrregular
	}
	text, err := textfile.Decode(file)
	switch {
	case errors.Is(err, textfile.ErrTooLarge):
		return "", errTooLarge
	case err != nil:
		return "", explain(err)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "", errNotText
	}
	return text, nil
}

// explain drops the path from an error of the file system, and adds a fix.
func explain(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return errMissing
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w: make it readable", err)
	}
	return fmt.Errorf("%w: check the path and its links", err)
}
