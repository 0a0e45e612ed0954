package kimi

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/transcript"
)

// Sessions lists the workspace's from their folders.
func Sessions(ctx context.Context, cfg driver.Config) ([]driver.NativeSession, error) {
	paths := transcript.Glob(filepath.Join(Home(cfg.Harness), "sessions"), "*/*/state.json")
	return transcript.List(ctx, paths, func(f *transcript.File) (id, title string) {
		var about struct {
			Dir      string `json:"cwd"`
			OldDir   string `json:"workDir"`
			Title    string `json:"title"`
			Prompt   string `json:"lastPrompt"`
			Archived bool   `json:"archived"`
		}
		if transcript.Decode(f, &about) != nil || filepath.Clean(cmp.Or(about.Dir, about.OldDir)) != cfg.Dir || about.Archived || about.Prompt == "" {
			return "", ""
		}
		return filepath.Base(filepath.Dir(f.Path)), transcript.Title(cmp.Or(about.Title, about.Prompt))
	})
}
