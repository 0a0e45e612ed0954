package gemini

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
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/transcript"
)

// An Archive reads Gemini CLI's own files, since over ACP it lists no sessions
// and replays no tool's arguments.
type Archive struct{ Config driver.Config }

var _ driver.OfflineReader = Archive{}

// ReadsOffline implements [driver.OfflineReader].
func (Archive) ReadsOffline() {}

// Sessions implements [driver.SessionLister].
func (a Archive) Sessions(ctx context.Context) ([]driver.NativeSession, error) {
	paths, err := a.transcripts()
	if err != nil {
		return nil, err
	}
	return transcript.List(ctx, paths, func(f *transcript.File) (id, title string) {
		type change struct {
			Set struct {
				Summary string `json:"summary"`
			} `json:"$set"`
		}
		id, title = identify(ctx, f)
		return id, cmp.Or(transcript.Title(transcript.Last[change](f, `"summary":`).Set.Summary), title)
	})
}

// transcripts returns the workspace's.
func (a Archive) transcripts() (paths []string, err error) {
	s, err := surveyUser(a.Config)
	if s == nil { // the settings have no say
		return nil, err
	}
	root := s.userPath("tmp")
	folders := []string{filepath.Join(root, fmt.Sprintf("%x", sha256.Sum256([]byte(a.Config.Dir))))} // as older versions name it
	for _, marker := range transcript.Glob(root, "*/.project_root") {
		if dir, _ := os.ReadFile(marker); sameFolder(strings.TrimSpace(string(dir)), a.Config.Dir) {
			folders = append(folders, filepath.Dir(marker))
		}
	}
	for _, folder := range folders {
		paths = slices.Concat(paths, transcript.Glob(folder, "chats/session-*.jsonl"), transcript.Glob(folder, "chats/session-*.json"))
	}
	return paths, nil
}

// sameFolder ignores letter case where the system does.
func sameFolder(a, b string) bool {
	rel, err := filepath.Rel(a, b)
	return err == nil && rel == "."
}

// identify returns the id and the first prompt of a user's session that has one.
func identify(ctx context.Context, f *transcript.File) (id, title string) {
	var kind string
	_ = scan(ctx, f, func(r *record) bool { // as far as it can be read
		if id, kind = cmp.Or(id, r.Session), cmp.Or(kind, r.Kind); r.Type == "user" {
			title = transcript.Title(r.load(f).prompt())
		}
		return title == ""
	})
	if title == "" || kind == "subagent" {
		return "", ""
	}
	return id, title
}

// open returns a session's transcript: of several, the one that changed last.
func (a Archive) open(ctx context.Context, nativeID string) (latest *transcript.File, _ error) {
	paths, err := a.transcripts()
	if err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return !strings.Contains(filepath.Base(path), fmt.Sprintf("-%.8s.json", nativeID))
	})
	for _, path := range paths {
		f, err := transcript.Open(path)
		if err != nil {
			continue
		}
		if id, _ := identify(ctx, f); id == nativeID && (latest == nil || f.Modified.After(latest.Modified)) {
			latest, f = f, latest
		}
		if f != nil {
			_ = f.Close() // it was only read
		}
	}
	if latest == nil {
		return nil, cmp.Or(ctx.Err(), driver.ErrSessionGone)
	}
	return latest, nil
}

// History implements [driver.HistoryReader].
func (a Archive) History(ctx context.Context, nativeID string, emit func(event.Event)) error {
	f, err := a.open(ctx, nativeID)
	if err != nil {
		return err
	}
	defer f.Close()
	talk := conversation{file: f, places: map[string]int{}}
	if err := scan(ctx, f, talk.apply); err != nil {
		return err
	}
	defer f.Report(emit)
	teller := &transcript.Teller{To: emit}
	for _, e := range talk.entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		m := e.load(f)
		if teller.Time = transcript.Time(m.Time); e.summary {
			teller.Tell(event.ContextCompacted{})
		} else {
			m.retell(teller, a.Config.Dir)
		}
	}
	return nil
}

// Reopen implements [driver.Reopener].
func Reopen(ctx context.Context, cfg driver.Config, nativeID string) ([]string, error) {
	f, err := Archive{cfg}.open(ctx, nativeID)
	if err != nil {
		return nil, err
	}
	return []string{"--resume", nativeID}, f.Close()
}
