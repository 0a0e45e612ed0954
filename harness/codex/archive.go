package codex

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	archive "github.com/reins/reins/internal/transcript"
	"github.com/reins/reins/internal/wire"
)

var (
	_ driver.OfflineReader = (*conn)(nil)
	_ driver.Reopener      = codex{}
)

// ReadsOffline implements [driver.OfflineReader]. A server would write to Codex's
// databases as it starts.
func (*conn) ReadsOffline() {}

// A shelf has the rollouts of one CODEX_HOME, which are the files of its threads.
//
// A fork's file begins with a pointer into its parent's. So does the further file
// that a thread gets when it is rewound, which is named THREAD_FILE by their ids.
type shelf struct {
	home string
	// files has each path by the file's id, and threads the latest of each thread.
	files, threads map[string]string
}

// shelves returns the user's own, and that of runs without their config.
func shelves(h driver.Harness) []shelf {
	return []shelf{shelfIn(codexHome(h)), shelfIn(filepath.Join(h.DataDir, "bare-home"))}
}

const archived = "archived_sessions"

func shelfIn(home string) shelf {
	const prefix = len("rollout-2006-01-02T15-04-05-")
	s := shelf{home: home, files: map[string]string{}, threads: map[string]string{}}
	latest := map[string]string{}
	for _, pattern := range []string{archived + "/rollout-*.jsonl", "sessions/*/*/*/rollout-*.jsonl"} {
		for _, path := range archive.Glob(home, pattern) {
			stem := strings.TrimSuffix(filepath.Base(path), ".jsonl")
			thread, further, _ := strings.Cut(stem[min(prefix, len(stem)):], "_")
			s.files[cmp.Or(further, thread)] = path
			if further >= latest[thread] { // ids sort by time
				s.threads[thread], latest[thread] = path, further
			}
		}
	}
	return s
}

// A header is the first line of a rollout.
type header struct {
	ID       string   `json:"id"`
	Dir      string   `json:"cwd"`
	Source   wire.Raw `json:"source"`
	Provider string   `json:"model_provider"`
	Mode     string   `json:"history_mode"`
	// Base is the file whose rows, up to that ordinal, come before this one's.
	Base struct {
		File string `json:"thread_id"`
		End  int64  `json:"end_ordinal_exclusive"`
	} `json:"history_base"`
}

// headerOf is empty for a file that has none.
func headerOf(ctx context.Context, f *archive.File) (h header) {
	type first struct {
		Header header `json:"payload"`
	}
	_ = f.Lines(ctx, func(line []byte, _ int64) bool {
		var row first
		if wire.Unmarshal(line, &row) == nil {
			h = row.Header
		}
		return false
	})
	return h
}

// byUser is false for the thread of a subagent, or one that Codex keeps for itself.
func (h header) byUser() bool {
	return h.Source.Kind() != '{' || bytes.Contains(h.Source, []byte(`"custom"`))
}

// Sessions implements [driver.SessionLister].
func (c *conn) Sessions(ctx context.Context) (sessions []driver.NativeSession, _ error) {
	for _, s := range shelves(c.cfg.Harness) {
		names := s.names(ctx)
		paths := slices.DeleteFunc(slices.Sorted(maps.Values(s.threads)), func(path string) bool {
			return filepath.Base(filepath.Dir(path)) == archived
		})
		found, err := archive.List(ctx, paths, func(f *archive.File) (id, title string) {
			h := headerOf(ctx, f)
			if filepath.Clean(h.Dir) != c.cfg.Dir || !h.byUser() {
				return "", ""
			}
			if title = archive.Title(names[h.ID]); title == "" {
				title = s.firstPrompt(ctx, f, h)
			}
			if title == "" {
				return "", ""
			}
			return h.ID, title
		})
		if sessions = append(sessions, found...); err != nil {
			return nil, err
		}
	}
	return sessions, nil
}

// names returns those that the user has given to threads.
func (s shelf) names(ctx context.Context) map[string]string {
	type naming struct {
		ID   string `json:"id"`
		Name string `json:"thread_name"`
	}
	names := map[string]string{}
	if f, err := archive.Open(filepath.Join(s.home, "session_index.jsonl")); err == nil {
		defer f.Close()
		_ = archive.Rows(ctx, f, func(n *naming) bool { names[n.ID] = n.Name; return true }) // they are optional
	}
	return names
}

// firstPrompt returns its start, as far as the files can be read.
func (s shelf) firstPrompt(ctx context.Context, f *archive.File, h header) (title string) {
	parts, _ := s.lineage(ctx, f, h)
	defer parts.closeBases()
	for _, part := range parts {
		_ = part.Lines(ctx, func(line []byte, _ int64) bool {
			// Most of what comes first is long instructions.
			var r row
			if !bytes.Contains(line[:min(len(line), 200)], []byte(`"event_msg"`)) || wire.Unmarshal(line, &r) != nil {
				return true
			}
			if !part.has(&r) {
				return false
			}
			title = archive.Title(r.prompt())
			return title == ""
		})
		if title != "" {
			break
		}
	}
	return title
}

// A stretch is the part of a file that belongs to a thread.
type stretch struct {
	*archive.File
	// end is the first ordinal that does not, or 0 for the thread's own file.
	end int64
}

func (s stretch) has(r *row) bool { return s.end == 0 || r.Ordinal < s.end }

// A lineage ends with a thread's own file.
type lineage []stretch

// lineage opens the files that come before f. If one is missing, it says which.
func (s shelf) lineage(ctx context.Context, f *archive.File, h header) (all lineage, missing string) {
	all = lineage{{File: f}}
	for h.Base.File != "" && h.Base.End > 0 {
		path := s.files[h.Base.File]
		if slices.ContainsFunc(all, func(s stretch) bool { return s.Path == path }) {
			break
		}
		base, err := archive.Open(path)
		if err != nil {
			return all, h.Base.File
		}
		all = slices.Insert(all, 0, stretch{base, h.Base.End})
		h = headerOf(ctx, base)
	}
	return all, ""
}

func (l lineage) closeBases() {
	for _, base := range l[:len(l)-1] {
		_ = base.Close() // it was only read
	}
}

func locate(h driver.Harness, id string) (shelf, error) {
	for _, s := range shelves(h) {
		if s.threads[id] != "" {
			return s, nil
		}
	}
	return shelf{}, driver.ErrSessionGone
}

// Reopen implements [driver.Reopener].
func (codex) Reopen(ctx context.Context, cfg driver.Config, id string) (args, env []string, err error) {
	h := cfg.Harness
	s, err := locate(h, id)
	if err != nil {
		return nil, nil, err
	}
	f, err := archive.Open(s.threads[id])
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	if s.home != codexHome(h) {
		env = []string{"CODEX_HOME=" + s.home}
	}
	args = []string{"resume", id}
	if h.Endpoint.URL != "" && headerOf(ctx, f).Provider == provider { // a thread cannot change its provider
		server, err := command(driver.Harness{Name: h.Name, Endpoint: h.Endpoint})
		if err != nil {
			return nil, nil, err
		}
		args = append(args, server.Args[1:]...)
		if variable := h.Endpoint.APIKeyEnv; variable != "" {
			args = append(args, "-c", "model_providers."+provider+".env_key="+quote(variable))
		}
	}
	return args, env, nil
}
