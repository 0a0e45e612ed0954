package acp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// maxTextFile is the largest file that an agent can have us read, in bytes.
const maxTextFile = 20 << 20

type fileRequest struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	// Line counts from 1.
	Line  int  `json:"line"`
	Limit *int `json:"limit"`
}

func (r fileRequest) action(kind event.Kind, name string) (driver.Action, error) {
	if !filepath.IsAbs(r.Path) {
		return driver.Action{}, &wire.RPCError{Code: codeInvalidParams, Message: fmt.Sprintf("The path %q is not absolute.", r.Path)}
	}
	return driver.Action{Tool: event.Tool{Kind: kind, Name: name, Paths: []string{filepath.Clean(r.Path)}}}, nil
}

func readTextFile(ctx context.Context, _ *conn, t *turn, r fileRequest) (object, error) {
	a, err := r.action(event.Read, "read_text_file")
	if err != nil {
		return nil, err
	}
	if err := t.events.permit(ctx, a); err != nil {
		return nil, err
	}
	text, err := readText(a.Paths[0])
	var page strings.Builder
	first, n := max(r.Line, 1), 0
	for line := range strings.Lines(text) {
		if n++; n >= first && (r.Limit == nil || n-first < *r.Limit) {
			page.WriteString(line)
		}
	}
	return object{"content": page.String()}, err
}

func writeTextFile(ctx context.Context, _ *conn, t *turn, r fileRequest) (object, error) {
	a, err := r.action(event.Edit, "write_text_file")
	if err != nil {
		return nil, err
	}
	path := a.Paths[0]
	if before, err := readText(path); err == nil || errors.Is(err, fs.ErrNotExist) {
		a.Diff = udiff.Unified(path, path, before, r.Content)
	}
	if err := t.events.permit(ctx, a); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, notRegular(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	// In place, so that its mode, its owner and links to it stay.
	return object{}, os.WriteFile(path, []byte(r.Content), 0o666)
}

// readText keeps line endings and a byte order mark, which an edit must write back.
func readText(path string) (string, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular(): // a pipe would never end
		return "", notRegular(path)
	case info.Size() > maxTextFile:
		return "", fmt.Errorf("%s is over the limit of 20 MiB: use a command to read a part", path)
	}
	data, err := os.ReadFile(path)
	if !utf8.Valid(data) {
		return "", fmt.Errorf("%s is not UTF-8 text: use a command to read it", path)
	}
	return string(data), err
}

func notRegular(path string) error { return fmt.Errorf("%s is not a regular file", path) }
