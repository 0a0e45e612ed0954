package grok

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/transcript"
)

// Sessions lists the workspace's from their folders.
func Sessions(ctx context.Context, cfg driver.Config) ([]driver.NativeSession, error) {
	paths := transcript.Glob(filepath.Join(Home(cfg.Harness), "sessions"), "*/*/summary.json")
	return transcript.List(ctx, paths, func(f *transcript.File) (id, title string) {
		var about struct {
			Info struct {
				ID  string `json:"id"`
				Dir string `json:"cwd"`
			} `json:"info"`
			Kind     string `json:"session_kind"`
			Messages int    `json:"num_messages"`
			Title    string `json:"generated_title"`
			Summary  string `json:"session_summary"`
		}
		if transcript.Decode(f, &about) != nil || about.Info.Dir != cfg.Dir || about.Messages == 0 || strings.HasPrefix(about.Kind, "subagent") {
			return "", ""
		}
		return about.Info.ID, transcript.Title(cmp.Or(about.Title, about.Summary))
	})
}
