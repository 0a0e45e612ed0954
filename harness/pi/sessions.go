package pi

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/transcript"
)

// sessionDir holds the workspace's sessions that Reins began.
func (c *conn) sessionDir() string {
	sum := sha256.Sum256([]byte(fspath.Real(c.cfg.Dir)))
	return filepath.Join(c.cfg.Harness.DataDir, "sessions", fmt.Sprintf("%x", sum[:8]))
}

// sessionDirs adds to it the folders where Pi by itself may have put the workspace's.
func (c *conn) sessionDirs() []string {
	h, dir := c.cfg.Harness, fspath.Real(c.cfg.Dir)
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

// sessionFiles returns the files that may hold the workspace's sessions, in each
// folder the latest first.
func (c *conn) sessionFiles() (paths []string) {
	for _, dir := range c.sessionDirs() {
		files, _ := os.ReadDir(dir) // most are absent
		for _, file := range slices.Backward(files) {
			if filepath.Ext(file.Name()) == ".jsonl" {
				paths = append(paths, filepath.Join(dir, file.Name()))
			}
		}
	}
	return paths
}

// identify returns the id of a file's session, if that is the workspace's. It goes
// by the header: Pi runs a session in the folder that is recorded there.
func (c *conn) identify(ctx context.Context, f *transcript.File) (id string) {
	_ = transcript.Rows(ctx, f, func(h *entry) bool { // a file that cannot be read is no session
		if h.Type == "session" && (h.Cwd == c.cfg.Dir || fspath.Real(h.Cwd) == fspath.Real(c.cfg.Dir)) {
			id = h.ID
		}
		return false
	})
	return id
}

func (c *conn) locate(ctx context.Context, nativeID string) (path string, err error) {
	for _, path := range c.sessionFiles() {
		if f, err := transcript.Open(path); err == nil {
			id := c.identify(ctx, f)
			if _ = f.Close(); id != "" && id == nativeID { // it was only read
				return path, nil
			}
		}
	}
	return "", cmp.Or(ctx.Err(), driver.ErrSessionGone)
}

var (
	_ driver.OfflineReader = (*conn)(nil)
	_ driver.Reopener      = pi{}
)

// ReadsOffline implements [driver.OfflineReader].
func (*conn) ReadsOffline() {}

// Sessions implements [driver.SessionLister].
func (c *conn) Sessions(ctx context.Context) ([]driver.NativeSession, error) {
	return transcript.List(ctx, c.sessionFiles(), func(f *transcript.File) (id, title string) {
		if id = c.identify(ctx, f); id == "" {
			return "", ""
		}
		if title = transcript.Title(transcript.Last[entry](f, `"session_info"`).Name); title != "" {
			return id, title
		}
		_ = transcript.Rows(ctx, f, func(e *entry) bool { // as far as it can be read
			if e.Message.Role == "user" {
				title = transcript.Title(typed(e.Message.Content))
			}
			return title == ""
		})
		return id, title
	})
}

// Reopen implements [driver.Reopener]. Pi would not find a session of ours by its id.
func (pi) Reopen(ctx context.Context, cfg driver.Config, nativeID string) (args, env []string, err error) {
	path, err := (&conn{cfg: cfg}).locate(ctx, nativeID)
	return []string{"--session", path}, nil, err
}
