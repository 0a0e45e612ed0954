package pi

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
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
		_ = readJSON(filepath.Join(folder, "settings.json"), &settings) // Pi too goes on without
		chosen = append(chosen, settings.SessionDir)
	}
	for _, folder := range chosen {
		if path := (place{dir, userHome(h)}).expand(folder); folder != "" && !slices.Contains(dirs, path) {
			dirs = append(dirs, path)
		}
	}
	return dirs
}

// sessionFiles yields the id and the file of each session of the workspace. It goes
// by their headers: Pi runs a session in the folder that is recorded there.
func (c *conn) sessionFiles() iter.Seq2[string, string] {
	return func(yield func(id, path string) bool) {
		workspace := realPath(c.cfg.Dir)
		for _, dir := range c.sessionDirs() {
			files, _ := os.ReadDir(dir) // most are absent
			for _, file := range slices.Backward(files) {
				if !file.Type().IsRegular() || filepath.Ext(file.Name()) != ".jsonl" {
					continue
				}
				path := filepath.Join(dir, file.Name())
				if h := header(path); h.Type == "session" && h.ID != "" && realPath(h.Cwd) == workspace && !yield(h.ID, path) {
					return
				}
			}
		}
	}
}

func header(path string) (first entry) {
	for line, err := range lines(path) {
		if err != nil || wire.Unmarshal(line, &first) != nil {
			return entry{}
		}
		break
	}
	return first
}

func (c *conn) locate(nativeID string) (path string, err error) {
	for id, path := range c.sessionFiles() {
		if id == nativeID {
			return path, nil
		}
	}
	return "", driver.ErrSessionGone
}

// Sessions implements [driver.SessionLister].
func (c *conn) Sessions(ctx context.Context) (sessions []driver.NativeSession, err error) {
	listed := map[string]bool{}
	for id, path := range c.sessionFiles() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if info, err := os.Stat(path); err == nil && !listed[id] {
			listed[id] = true
			sessions = append(sessions, driver.NativeSession{ID: id, Title: title(path), Updated: info.ModTime()})
		}
	}
	return sessions, nil
}

// title returns a session's latest name, or else the start of its first prompt.
func title(path string) string {
	const length = 100
	var name, prompt string
	for line := range lines(path) {
		var e entry
		switch {
		case prompt != "" && !bytes.HasPrefix(line, []byte(`{"type":"session_info"`)):
		case wire.Unmarshal(line, &e) != nil:
		case e.Type == "session_info":
			name = e.Name
		case e.Message.Role == "user":
			prompt = fmt.Sprintf("%.*s", length, strings.Join(strings.Fields(e.Message.Content.text()), " "))
		}
	}
	return cmp.Or(name, prompt)
}

// lines yields those of a file that are not blank, holding one at a time.
func lines(path string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		f, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer f.Close()
		for in := bufio.NewReader(f); err == nil; {
			var line []byte
			line, err = in.ReadBytes('\n')
			if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 && !yield(line, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, err)
		}
	}
}
