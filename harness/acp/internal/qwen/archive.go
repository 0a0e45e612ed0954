package qwen

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/transcript"
)

// Sessions lists the workspace's from their transcripts.
func Sessions(ctx context.Context, cfg driver.Config) ([]driver.NativeSession, error) {
	type row struct {
		Type    string `json:"type"`
		Dir     string `json:"cwd"`
		Message struct {
			Parts []struct {
				Text string `json:"text"`
			} `json:"parts"`
		} `json:"message"`
		System struct {
			Title string `json:"customTitle"`
		} `json:"systemPayload"`
	}
	folder := transcript.Flatten(cfg.Dir)
	if runtime.GOOS == "windows" {
		folder = strings.ToLower(folder)
	}
	paths := transcript.Glob(filepath.Join(runtimeDir(cfg.Harness), "projects", folder, "chats"), "*.jsonl")
	return transcript.List(ctx, paths, func(f *transcript.File) (id, title string) {
		var first row
		_ = transcript.Rows(ctx, f, func(r *row) bool { first = *r; return r.Type != "user" }) // as far as it can be read
		if first.Type != "user" || first.Dir != cfg.Dir {                                      // two workspaces can share a folder's name
			return "", ""
		}
		for _, part := range first.Message.Parts {
			title += part.Text
		}
		return strings.TrimSuffix(filepath.Base(f.Path), ".jsonl"), transcript.Title(cmp.Or(transcript.Last[row](f, `"custom_title"`).System.Title, title))
	})
}
