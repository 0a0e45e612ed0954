package qwen

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reins/reins/driver"
)

func runtimeDir(h driver.Harness) string { return cmp.Or(h.Getenv("QWEN_RUNTIME_DIR"), home(h)) }

// OutputDir is where it leaves long output from this workspace for its model to read.
func OutputDir(cfg driver.Config) string {
	return filepath.Join(runtimeDir(cfg.Harness), "tmp", fmt.Sprintf("%x", sha256.Sum256([]byte(cfg.Dir))))
}

// MendTranscript respells a session's JSON lines so that it can be forked. Qwen
// Code writes U+2028 and U+2029 raw, but takes them for line ends when it forks,
// and then silently drops all that came before.
func MendTranscript(h driver.Harness, session string) (err error) {
	for _, path := range transcripts(h, session) {
		err = errors.Join(err, mend(path))
	}
	return err
}

func transcripts(h driver.Harness, session string) []string {
	root := filepath.Join(runtimeDir(h), "projects")
	paths, _ := fs.Glob(os.DirFS(root), "*/chats/"+session+".jsonl") // no session has an id that is a bad pattern
	for i, name := range paths {
		paths[i] = filepath.Join(root, name)
	}
	return paths
}

func mend(path string) error {
	original, err := os.Open(path)
	if err != nil {
		return err
	}
	defer original.Close()
	mended, err := os.CreateTemp(filepath.Dir(path), ".mended-")
	if err != nil {
		return err
	}
	defer os.Remove(mended.Name())

	read, written, err := escapeSeparators(mended, original)
	if err := errors.Join(err, mended.Close(), original.Close()); err != nil || read == written {
		return err
	}
	if now, err := os.Stat(path); err != nil || now.Size() != read {
		return errors.New("the session is being written to")
	}
	return os.Rename(mended.Name(), path)
}

func escapeSeparators(to io.Writer, from io.Reader) (read, written int64, err error) {
	escape := strings.NewReplacer("\u2028", `\u2028`, "\u2029", `\u2029`)
	for lines := bufio.NewReader(from); ; {
		line, readErr := lines.ReadString('\n')
		n, err := io.WriteString(to, escape.Replace(line))
		read, written = read+int64(len(line)), written+int64(n)
		if errors.Is(readErr, io.EOF) {
			return read, written, err
		}
		if err = cmp.Or(readErr, err); err != nil {
			return read, written, err
		}
	}
}
