package copilot

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/goccy/go-yaml"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/transcript"
)

// Sessions lists the workspace's from their folders.
func Sessions(ctx context.Context, cfg driver.Config) ([]driver.NativeSession, error) {
	return transcript.List(ctx, transcript.Glob(SessionDir(cfg.Harness, ""), "*/workspace.yaml"), func(f *transcript.File) (id, title string) {
		var about struct {
			ID      string `yaml:"id"`
			Dir     string `yaml:"cwd"`
			Name    string `yaml:"name"`
			Summary string `yaml:"summary"`
		}
		if text, err := io.ReadAll(f); err != nil || yaml.Unmarshal(text, &about) != nil || about.Dir != cfg.Dir {
			return "", ""
		}
		events, err := os.Stat(filepath.Join(filepath.Dir(f.Path), "events.jsonl"))
		if err != nil { // it has had no prompt
			return "", ""
		}
		f.Modified = events.ModTime()
		return about.ID, transcript.Title(cmp.Or(about.Name, about.Summary))
	})
}
