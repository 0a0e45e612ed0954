package skill

import (
	"io/fs"
	"os"
	"sync"
	"time"
)

const (
	// maxCached bounds a process that sees one workspace after another.
	maxCached = 20_000
	// settled is the coarsest clock of a file system. A file younger than this
	// can change again and keep its time.
	settled = 2 * time.Second
)

// A Library finds skills, and reads again only the files that have changed. The
// zero value is ready, and safe for concurrent use.
type Library struct {
	mu    sync.Mutex
	cache map[string]parsed
}

type parsed struct {
	info   fs.FileInfo
	header header
	err    error
}

// parse returns what parser makes of a file, or made of it before.
func (l *Library) parse(within fence, path string, parser func(string) (header, error)) (header, error) {
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if _, err := within.resolveFile(path); err != nil {
			return header{}, err
		}
		info, err = os.Stat(path)
	}
	if err != nil {
		return header{}, explain(err)
	}
	if !info.Mode().IsRegular() {
		return header{}, errIrregular
	}

	l.mu.Lock()
	p, ok := l.cache[path]
	l.mu.Unlock()
	if ok && unchanged(p.info, info) {
		return p.header, p.err
	}

	cacheable := time.Since(info.ModTime()).Abs() > settled
	text, err := within.read(path)
	if err != nil {
		return header{}, err
	}
	p.info = info
	p.header, p.err = parser(text)
	if cacheable {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.cache == nil || len(l.cache) >= maxCached {
			l.cache = map[string]parsed{}
		}
		l.cache[path] = p
	}
	return p.header, p.err
}

// unchanged compares identity too, as npm and Nix give all files one time.
func unchanged(a, b fs.FileInfo) bool {
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode() && os.SameFile(a, b)
}
