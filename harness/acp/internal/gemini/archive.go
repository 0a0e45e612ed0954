package gemini

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/transcript"
	"github.com/reins/reins/internal/wire"
)

// An Archive reads Gemini CLI's own files, since over ACP it lists no sessions
// and replays no tool's arguments.
type Archive struct{ Config driver.Config }

// A record is a line of a transcript: its header, a message, or a change to those before.
type record struct {
	Session string `json:"sessionId"`
	message
	RewindTo string `json:"$rewindTo"`
	Set      struct {
		Messages []message `json:"messages"`
	} `json:"$set"`
}

// A message replaces any earlier one with its id.
type message struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Content prose  `json:"content"`
	Calls   []struct {
		ID     string   `json:"id"`
		Name   string   `json:"name"`
		Status string   `json:"status"`
		Args   wire.Raw `json:"args"`
		Result []struct {
			Function struct {
				Response struct {
					Output string `json:"output"`
					Error  string `json:"error"`
				} `json:"response"`
			} `json:"functionResponse"`
		} `json:"result"`
	} `json:"toolCalls"`
}

// prose is written as a string, or as a list of parts.
type prose string

func (t *prose) UnmarshalJSON(b []byte) error {
	if wire.Raw(b).Kind() != '[' {
		return wire.Unmarshal(b, (*string)(t))
	}
	var parts []struct {
		Text    prose `json:"text"`
		Thought bool  `json:"thought"`
	}
	err := wire.Unmarshal(b, &parts)
	for _, part := range parts {
		if !part.Thought {
			*t += part.Text
		}
	}
	return err
}

func (m message) isPrompt() bool {
	return m.Type == "user" && m.Content != "" && !strings.HasPrefix(string(m.Content), "<session_context>")
}

// Sessions implements [driver.SessionLister].
func (a Archive) Sessions(ctx context.Context) ([]driver.NativeSession, error) {
	files, err := a.files(ctx)
	var sessions []driver.NativeSession
	for _, f := range files {
		sessions = append(sessions, f.NativeSession)
	}
	return sessions, err
}

// A file holds a session.
type file struct {
	driver.NativeSession
	path string
}

// files returns the workspace's transcripts that hold a prompt.
func (a Archive) files(ctx context.Context) (files []file, err error) {
	s, err := surveyUser(a.Config)
	if err != nil {
		return nil, err
	}
	root := s.userPath("tmp")
	tmp := os.DirFS(root)
	markers, _ := fs.Glob(tmp, "*/.project_root") // the pattern is sound
	for _, marker := range markers {
		if dir, _ := fs.ReadFile(tmp, marker); strings.TrimSpace(string(dir)) != a.Config.Dir {
			continue
		}
		chats := filepath.Join(root, filepath.Dir(marker), "chats")
		names, _ := fs.Glob(os.DirFS(chats), "session-*.jsonl")
		for _, name := range names {
			f := file{path: filepath.Join(chats, name)}
			err := transcript.Read(ctx, f.path, nil, func(r *record) bool {
				f.ID = cmp.Or(f.ID, r.Session)
				messages := append(slices.Clip(r.Set.Messages), r.message)
				if at := slices.IndexFunc(messages, message.isPrompt); at >= 0 {
					f.Title = transcript.Title(string(messages[at].Content))
				}
				return f.Title == ""
			})
			if info, statErr := os.Stat(f.path); err == nil && statErr == nil && f.ID != "" && f.Title != "" {
				f.Updated = info.ModTime()
				files = append(files, f)
			}
		}
	}
	return files, ctx.Err()
}

// History implements [driver.HistoryReader].
func (a Archive) History(ctx context.Context, nativeID string, tell func(event.Event)) error {
	emit := func(data event.Data) { tell(event.Event{Data: data}) }
	files, err := a.files(ctx)
	at := slices.IndexFunc(files, func(f file) bool { return f.ID == nativeID })
	if err != nil || at < 0 {
		return cmp.Or(err, driver.ErrSessionGone)
	}
	var messages []message
	places := map[string]int{}
	place := func(id string) (int, bool) {
		i, ok := places[id]
		return i, ok && i < len(messages) && messages[i].ID == id
	}
	err = transcript.Read(ctx, files[at].path, emit, func(r *record) bool {
		if i, ok := place(r.RewindTo); ok {
			messages = messages[:i]
		}
		if r.Set.Messages != nil {
			messages = nil
		}
		for _, m := range append(r.Set.Messages, r.message) {
			if i, ok := place(m.ID); ok {
				messages[i] = m
			} else if m.ID != "" {
				places[m.ID], messages = len(messages), append(messages, m)
			}
		}
		return true
	})
	for _, m := range messages {
		m.retell(emit)
	}
	return err
}

func (m message) retell(emit func(event.Data)) {
	if m.isPrompt() {
		emit(event.MessageUser{ID: m.ID, Text: string(m.Content)})
	} else if m.Type == "gemini" && m.Content != "" {
		emit(event.MessageCompleted{ID: m.ID, Text: string(m.Content)})
	}
	for _, c := range m.Calls {
		var args struct {
			Command string `json:"command"`
			File    string `json:"file_path"`
		}
		_ = wire.Unmarshal(c.Args, &args) // other tools have others
		call := event.Tool{ID: c.ID, Name: c.Name, Kind: event.Other, Input: []byte(c.Args)}
		switch c.Name {
		case "run_shell_command":
			call.Kind, call.Command = event.Shell, args.Command
		case "write_file", "replace":
			call.Kind, call.Paths = event.Edit, []string{args.File}
		case "read_file":
			call.Kind, call.Paths = event.Read, []string{args.File}
		case "list_directory", "glob", "grep_search":
			call.Kind = event.Read
		case "web_fetch", "google_web_search":
			call.Kind = event.Fetch
		}
		for _, result := range c.Result {
			call.Output += cmp.Or(result.Function.Response.Output, result.Function.Response.Error)
		}
		if c.Status == "success" {
			emit(event.ToolCompleted(call))
		} else {
			emit(event.ToolFailed(call))
		}
	}
}
