package gemini

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

func (s *setup) mendTranscript(session string) error {
	root := s.userPath("tmp")
	names, err := fs.Glob(os.DirFS(root), fmt.Sprintf("*/chats/session-*-%.8s.jsonl", session))
	for _, name := range names {
		err = errors.Join(err, MendLines(filepath.Join(root, name)))
	}
	return err
}

// MendLines respells a session's JSON lines so that they can be loaded. Gemini CLI
// and its descendants write U+2028 and U+2029 raw, read them as line ends, and
// then silently drop the broken records.
func MendLines(path string) error {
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
