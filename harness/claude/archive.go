package claude

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/google/uuid"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/transcript"
	"github.com/reins/reins/internal/wire"
)

// A row is a line of a transcript. Those with a UUID form a tree, which branches
// where the user went back and sent another prompt.
type row struct {
	Type   string `json:"type"`
	UUID   string `json:"uuid"`
	Parent string `json:"parentUuid"`
	Dir    string `json:"cwd"`

	Sidechain bool `json:"isSidechain"`
	Meta      bool `json:"isMeta"`
	Summary   bool `json:"isCompactSummary"`

	Message    apiMessage `json:"message"`
	ToolResult wire.Raw   `json:"toolUseResult"`
	Attachment struct {
		Type   string   `json:"type"`
		Mode   string   `json:"commandMode"`
		Prompt wire.Raw `json:"prompt"`
	} `json:"attachment"`
}

// prompt returns what the user said in the row, if anything.
func (r *row) prompt() string {
	said := r.Message.Content
	switch {
	case r.Sidechain || r.Meta || r.Summary:
		return ""
	case r.Attachment.Type == "queued_command" && r.Attachment.Mode == "prompt": // a steering message
		_ = wire.Unmarshal(r.Attachment.Prompt, &said) // one of another shape is left out
	case r.Type != "user" || slices.ContainsFunc(said, func(b block) bool { return b.Type == "tool_result" }):
		return ""
	}
	return said.String()
}

// Sessions implements [driver.SessionLister].
func (c *conn) Sessions(ctx context.Context) (sessions []driver.NativeSession, err error) {
	for _, path := range c.transcripts() {
		s := driver.NativeSession{ID: strings.TrimSuffix(filepath.Base(path), ".jsonl")}
		here := false // two workspaces can share a folder's name
		err := transcript.Read(ctx, path, nil, func(r *row) bool {
			s.Title, here = transcript.Title(r.prompt()), r.Dir == c.cfg.Dir
			return s.Title == ""
		})
		if info, statErr := os.Stat(path); err == nil && statErr == nil && here && s.Title != "" {
			s.Updated = info.ModTime()
			sessions = append(sessions, s)
		}
	}
	return sessions, ctx.Err()
}

// transcripts returns the files of the workspace's sessions.
func (c *conn) transcripts() (paths []string) {
	const longest = 200 // a longer name is cut there, and gets a hash
	var name []byte
	for _, unit := range utf16.Encode([]rune(c.cfg.Dir)) {
		if r := rune(unit); r > unicode.MaxASCII || !unicode.In(r, unicode.Letter, unicode.Digit) {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	if len(name) > longest {
		name = append(name[:longest], "-*"...)
	}
	root := filepath.Join(configDir(c.cfg.Harness), "projects")
	names, _ := fs.Glob(os.DirFS(root), string(name)+"/*.jsonl") // the pattern is sound
	for _, name := range names {
		if uuid.Validate(strings.TrimSuffix(filepath.Base(name), ".jsonl")) == nil {
			paths = append(paths, filepath.Join(root, name))
		}
	}
	return paths
}

// History implements [driver.HistoryReader].
func (c *conn) History(ctx context.Context, nativeID string, tell func(event.Event)) error {
	emit := func(data event.Data) { tell(event.Event{Data: data}) }
	paths := c.transcripts()
	at := slices.IndexFunc(paths, func(path string) bool { return filepath.Base(path) == nativeID+".jsonl" })
	if at < 0 {
		return driver.ErrSessionGone
	}
	trunk, err := trunkOf(ctx, paths[at])
	if err != nil {
		return err
	}
	events := translator{dir: c.cfg.Dir, home: homeOf(c.cfg.Harness)}
	told := &report{Sink: retelling{emit: emit}}
	// The results of parallel calls are off the trunk too, so only prompts begin a dead branch.
	dead, seen := map[string]bool{}, map[string]bool{}
	return transcript.Read(ctx, paths[at], emit, func(r *row) bool {
		m, prompt := &message{UUID: r.UUID, ToolResult: r.ToolResult}, r.prompt()
		switch {
		case r.UUID == "" || r.Sidechain || seen[r.UUID]:
		case dead[r.Parent] || prompt != "" && !trunk[r.UUID]:
			dead[r.UUID] = true
		case prompt != "":
			emit(event.MessageUser{ID: r.UUID, Text: prompt})
		case r.Type == "assistant" && r.Message.Model != "<synthetic>":
			events.assistant(m, &r.Message, told)
		case r.Type == "user":
			events.finishCalls(m, &r.Message, told)
		}
		seen[r.UUID] = true
		return true
	})
}

// trunkOf returns the rows that lead to the last.
func trunkOf(ctx context.Context, path string) (map[string]bool, error) {
	type link struct {
		UUID      string `json:"uuid"`
		Parent    string `json:"parentUuid"`
		Before    string `json:"logicalParentUuid"` // across a compaction
		Sidechain bool   `json:"isSidechain"`
	}
	parents, last := map[string]string{}, ""
	err := transcript.Read(ctx, path, nil, func(l *link) bool {
		if _, known := parents[l.UUID]; l.UUID != "" && !l.Sidechain && !known {
			parent := cmp.Or(l.Parent, l.Before)
			if _, known := parents[parent]; !known && parent != "" { // its line is damaged
				parent = last
			}
			parents[l.UUID], last = parent, l.UUID
		}
		return true
	})
	trunk := map[string]bool{}
	for id := last; id != ""; id = parents[id] {
		trunk[id] = true
	}
	return trunk, err
}

// A retelling passes on what belongs in a history.
type retelling struct {
	driver.Sink
	emit func(event.Data)
}

func (r retelling) Emit(data event.Data) {
	switch data.(type) {
	case event.MessageCompleted, event.ToolCompleted, event.ToolFailed:
		r.emit(data)
	}
}
