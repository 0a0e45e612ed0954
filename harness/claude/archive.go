package claude

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/google/uuid"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/transcript"
)

var (
	_ driver.OfflineReader = (*conn)(nil)
	_ driver.Reopener      = claude{}
)

// ReadsOffline implements [driver.OfflineReader].
func (*conn) ReadsOffline() {}

// Sessions implements [driver.SessionLister].
func (c *conn) Sessions(ctx context.Context) ([]driver.NativeSession, error) {
	return transcript.List(ctx, c.transcripts(), func(f *transcript.File) (id, title string) {
		var dir, prompt string
		_ = transcript.Rows(ctx, f, func(r *row) bool { // as far as it can be read
			dir, prompt = cmp.Or(dir, r.Dir), transcript.Title(typed(r.said()))
			return prompt == ""
		})
		if dir != c.cfg.Dir || prompt == "" { // two workspaces can share a folder's name
			return "", ""
		}
		type names struct {
			Given string `json:"customTitle"`
			Made  string `json:"aiTitle"`
		}
		name := cmp.Or(transcript.Last[names](f, `"custom-title"`).Given, transcript.Last[names](f, `"ai-title"`).Made)
		return strings.TrimSuffix(filepath.Base(f.Path), ".jsonl"), cmp.Or(transcript.Title(name), prompt)
	})
}

// Reopen implements [driver.Reopener].
func (claude) Reopen(_ context.Context, cfg driver.Config, nativeID string) (args, env []string, err error) {
	_, err = (&conn{cfg: cfg}).locate(nativeID)
	return []string{"--resume", nativeID}, nil, err
}

func (c *conn) locate(nativeID string) (string, error) {
	paths := c.transcripts()
	at := slices.IndexFunc(paths, func(path string) bool { return filepath.Base(path) == nativeID+".jsonl" })
	if at < 0 {
		return "", driver.ErrSessionGone
	}
	return paths[at], nil
}

// transcripts returns the files of the workspace's sessions.
func (c *conn) transcripts() (paths []string) {
	const longest = 200 // a longer name is cut there, and gets a hash
	var name []byte
	for _, unit := range utf16.Encode([]rune(c.cfg.Dir)) {
		if r := rune(unit); r > unicode.MaxASCII || !unicode.In(r, unicode.Letter, unicode.Digit) {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	if len(name) > longest {
		name = append(name[:longest], "-*"...)
	}
	root := filepath.Join(configDir(c.cfg.Harness), "projects")
	names, _ := fs.Glob(os.DirFS(root), string(name)+"/*.jsonl") // the pattern is sound
	for _, name := range names {
		if uuid.Validate(strings.TrimSuffix(filepath.Base(name), ".jsonl")) == nil {
			paths = append(paths, filepath.Join(root, name))
		}
	}
	return paths
}
