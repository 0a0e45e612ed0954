package claude

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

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
func (c *conn) transcripts() []string {
	const longest = 200 // a longer name is cut there, and gets a hash
	name := transcript.Flatten(c.cfg.Dir)
	if len(name) > longest {
		name = name[:longest] + "-*"
	}
	return slices.DeleteFunc(transcript.Glob(filepath.Join(configDir(c.cfg.Harness), "projects"), name+"/*.jsonl"), func(path string) bool {
		return uuid.Validate(strings.TrimSuffix(filepath.Base(path), ".jsonl")) != nil
	})
}
