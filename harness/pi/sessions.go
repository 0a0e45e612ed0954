package pi

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/transcript"
)

// sessionDir holds the workspace's sessions that Reins began.
func (c *conn) sessionDir() string {
	sum := sha256.Sum256([]byte(realPath(c.cfg.Dir)))
	return filepath.Join(c.cfg.Harness.DataDir, "sessions", fmt.Sprintf("%x", sum[:8]))
}

// sessionDirs adds to it the folders where Pi by itself may have put the workspace's.
func (c *conn) sessionDirs() []string {
	h, dir := c.cfg.Harness, realPath(c.cfg.Dir)
	flat := strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimPrefix(dir, string(filepath.Separator)))
	dirs := []string{c.sessionDir(), filepath.Join(agentDir(h), "sessions", "--"+flat+"--")}
	chosen := []string{h.Getenv("PI_CODING_AGENT_SESSION_DIR")}
	for _, folder := range []string{agentDir(h), filepath.Join(dir, projectFolder)} {
		var settings struct {
			SessionDir string `json:"sessionDir"`
		}
		_ = vet.ReadJSON(filepath.Join(folder, "settings.json"), &settings) // Pi too goes on without
		chosen = append(chosen, settings.SessionDir)
	}
	for _, folder := range chosen {
		if path := (place{dir, vet.Home(h)}).expand(folder); folder != "" && !slices.Contains(dirs, path) {
			dirs = append(dirs, path)
		}
	}
	return dirs
}

// sessionFiles yields the id and the file of each session of the workspace. It goes
// by their headers: Pi runs a session in the folder that is recorded there.
func (c *conn) sessionFiles(ctx context.Context) iter.Seq2[string, string] {
	return func(yield func(id, path string) bool) {
		workspace := realPath(c.cfg.Dir)
		for _, dir := range c.sessionDirs() {
			files, _ := os.ReadDir(dir) // most are absent
			for _, file := range slices.Backward(files) {
				if !file.Type().IsRegular() || filepath.Ext(file.Name()) != ".jsonl" {
					continue
				}
				path := filepath.Join(dir, file.Name())
				if h := header(ctx, path); h.Type == "session" && h.ID != "" && realPath(h.Cwd) == workspace && !yield(h.ID, path) {
					return
				}
			}
		}
	}
}

// header is empty if the file cannot be read, which makes it no session.
func header(ctx context.Context, path string) (first entry) {
	_ = transcript.Read(ctx, path, nil, func(e *entry) bool {
		first = *e
		return false
	})
	return first
}

func (c *conn) locate(ctx context.Context, nativeID string) (path string, err error) {
	for id, path := range c.sessionFiles(ctx) {
		if id == nativeID {
			return path, nil
		}
	}
	return "", cmp.Or(ctx.Err(), driver.ErrSessionGone)
}

// Sessions implements [driver.SessionLister].
func (c *conn) Sessions(ctx context.Context) (sessions []driver.NativeSession, err error) {
	listed := map[string]bool{}
	for id, path := range c.sessionFiles(ctx) {
		if info, err := os.Stat(path); err == nil && !listed[id] {
			listed[id] = true
			sessions = append(sessions, driver.NativeSession{ID: id, Title: title(ctx, path), Updated: info.ModTime()})
		}
	}
	return sessions, ctx.Err()
}

// title returns a session's latest name, or else the start of its first prompt, as
// far as the file can be read.
func title(ctx context.Context, path string) string {
	var name, prompt string
	_ = transcript.Read(ctx, path, nil, func(e *entry) bool {
		if e.Type == "session_info" {
			name = e.Name
		} else if e.Message.Role == "user" && prompt == "" {
			prompt = transcript.Title(e.Message.Content.text())
		}
		return true
	})
	return cmp.Or(name, prompt)
}
