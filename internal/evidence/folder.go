package evidence

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/reins/reins/internal/textfile"
)

// A Folder holds a file for each harness and kind of probe. It may not exist yet.
type Folder string

// Path returns where a harness's record goes.
func (dir Folder) Path(harness string, live bool) string {
	return filepath.Join(string(dir), fileName(harness, live))
}

// fileName escapes all that a file system might mind or confuse, as config lets
// a harness have any name.
func fileName(harness string, live bool) string {
	var name strings.Builder
	for _, c := range []byte(harness) {
		if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_' {
			name.WriteByte(c)
		} else {
			fmt.Fprintf(&name, "%%%02x", c)
		}
	}
	if live {
		name.WriteString(".live")
	}
	return name.String() + ".json"
}

// Load returns a harness's record, or nil if there is none. Its error names the
// cause and the fix.
func (dir Folder) Load(harness string, live bool) (*Record, error) {
	r, err := read(os.DirFS(string(dir)), fileName(harness, live))
	if err == nil {
		return r, nil
	}
	fix := "Delete it, or probe again to replace it."
	if errors.Is(err, errNewer) {
		fix = "Upgrade Reins, or probe again to replace it."
	}
	return nil, fmt.Errorf("%s is ignored: %w. %s", dir.Path(harness, live), err, fix)
}

// Save writes r in one step, and returns its path. Earlier findings on other
// features stay, if they are about the same program.
func (dir Folder) Save(r *Record) (path string, err error) {
	earlier, _ := dir.Load(r.Harness, r.Live) // one that cannot be read is replaced
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(r.over(earlier)); err != nil {
		return "", err
	}
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return "", err
	}
	path = dir.Path(r.Harness, r.Live)
	return path, atomic.WriteFile(path, &text)
}

func read(files fs.FS, name string) (*Record, error) {
	f, err := files.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("it cannot be read (%w)", err)
	}
	defer f.Close()
	text, err := textfile.Decode(f)
	if err != nil {
		return nil, fmt.Errorf("it cannot be read (%w)", err)
	}
	return parse(text)
}
