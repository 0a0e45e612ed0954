package transcript

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

// List has each file described, several at a time. It leaves out those that get no
// id or cannot be opened. Of files with one id, the one that changed last counts.
func List(ctx context.Context, paths []string, describe func(*File) (id, title string)) ([]driver.NativeSession, error) {
	all := make([]driver.NativeSession, len(paths))
	workers := min(runtime.GOMAXPROCS(0), len(paths))
	var wg sync.WaitGroup
	for first := range workers {
		wg.Go(func() {
			for i := first; i < len(paths) && ctx.Err() == nil; i += workers {
				if f, err := Open(paths[i]); err == nil {
					all[i].ID, all[i].Title = describe(f)
					all[i].Updated = f.Modified
					_ = f.Close() // it was only read
				}
			}
		})
	}
	wg.Wait()

	var sessions []driver.NativeSession
	places := map[string]int{}
	for _, s := range all {
		if at, listed := places[s.ID]; !listed && s.ID != "" {
			places[s.ID], sessions = len(sessions), append(sessions, s)
		} else if listed && s.Updated.After(sessions[at].Updated) {
			sessions[at] = s
		}
	}
	return sessions, ctx.Err()
}

// Title makes one of a session's first prompt, without what Reins put before that.
func Title(prompt string) string {
	const most = 80
	if end := strings.LastIndex(prompt, "</reins-"); end >= 0 {
		_, prompt, _ = strings.Cut(prompt[end:], ">")
	}
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	return strings.TrimSpace(fmt.Sprintf("%.*s", most, line))
}

// Glob returns the paths under root that match a slash-separated pattern. The
// characters of root mean nothing special.
func Glob(root, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(root), pattern) // a bad pattern matches nothing
	for i, name := range paths {
		paths[i] = filepath.Join(root, name)
	}
	return paths
}

// Decode reads a small file that is one JSON document.
func Decode(f *File, v any) error {
	text, err := io.ReadAll(f)
	return cmp.Or(err, wire.Unmarshal(text, v))
}

// Flatten names a folder after a workspace as several harnesses in JavaScript do:
// with a dash for each UTF-16 unit that is no ASCII letter or digit.
func Flatten(dir string) string {
	var name []byte
	for _, unit := range utf16.Encode([]rune(dir)) {
		if r := rune(unit); r > unicode.MaxASCII || !unicode.In(r, unicode.Letter, unicode.Digit) {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	return string(name)
}
