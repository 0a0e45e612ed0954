package opencode

import (
	"cmp"
	"context"
	"database/sql"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/transcript"
	"github.com/reins/reins/internal/wire"
)

var _ driver.OfflineReader = (*conn)(nil)

// ReadsOffline implements [driver.OfflineReader].
func (*conn) ReadsOffline() {}

// Sessions implements [driver.SessionLister].
func (c *conn) Sessions(ctx context.Context) (sessions []driver.NativeSession, err error) {
	dir := fspath.Real(c.cfg.Dir)
	err = c.query(ctx, func(rows *sql.Rows) error {
		var s driver.NativeSession
		var updated int64
		var prompt sql.NullString
		err := rows.Scan(&s.ID, &s.Title, &updated, &prompt)
		s.Title, s.Updated = cmp.Or(transcript.Title(prompt.String), s.Title), time.UnixMilli(updated)
		sessions = append(sessions, s)
		return err
	}, `SELECT id, title, time_updated,
			CASE WHEN title LIKE 'New session - %' THEN (
				SELECT p.data ->> 'text' FROM message m JOIN part p ON p.message_id = m.id
				WHERE m.session_id = s.id AND CASE WHEN json_valid(p.data) THEN p.data ->> 'type' = 'text' AND p.data ->> 'synthetic' IS NOT TRUE END
				ORDER BY m.time_created, m.id, p.id LIMIT 1
			) END
		FROM session s WHERE parent_id IS NULL AND directory IN (?, ?)`, dir, filepath.ToSlash(dir))
	return sessions, err
}

// Reopen implements [driver.Reopener].
func (*opencode) Reopen(ctx context.Context, cfg driver.Config, nativeID string) (args, env []string, err error) {
	_, err = (&conn{cfg: cfg}).locate(ctx, nativeID)
	return []string{"--session", nativeID}, nil, err
}

// An undo is where /undo has taken a session back to. What follows stays in the
// database until the next prompt.
type undo struct {
	Message string `json:"messageID"`
	Part    string `json:"partID"`
}

func (c *conn) locate(ctx context.Context, id string) (to undo, err error) {
	found, dir := false, fspath.Real(c.cfg.Dir)
	err = c.query(ctx, func(rows *sql.Rows) error {
		var raw sql.RawBytes
		err := rows.Scan(&raw)
		found, _ = true, wire.Unmarshal(raw, &to) // most have none
		return err
	}, `SELECT revert FROM session WHERE id = ? AND directory IN (?, ?)`, id, dir, filepath.ToSlash(dir))
	if err == nil && !found {
		err = driver.ErrSessionGone
	}
	return to, err
}

// History implements [driver.HistoryReader].
func (c *conn) History(ctx context.Context, id string, emit func(event.Event)) error {
	undone, err := c.locate(ctx, id)
	if err != nil {
		return err
	}
	r := replay{Teller: transcript.Teller{To: emit}, dir: fspath.Real(c.cfg.Dir)}
	var m info
	var skipped int
	var answering bool // the model may still be at work on m
	err = c.query(ctx, func(rows *sql.Rows) error {
		var p storedPart
		var message string
		var rawInfo, rawPart sql.RawBytes
		var lastAnswer sql.NullString
		if err := rows.Scan(&message, &p.ID, &rawInfo, &rawPart, &lastAnswer); err != nil {
			return err
		}
		if message != m.ID {
			if r.flush(); answering { // its next parts would come before a prompt that is queued
				return errEnough
			}
			m = info{}
			_ = wire.Unmarshal(rawInfo, &m) // its parts are then counted as skipped
			m.ID, answering = message, message == lastAnswer.String && m.Time.Completed == 0
		}
		switch {
		case message == undone.Message && p.ID >= undone.Part:
			return errEnough
		case m.Role == "" || wire.Unmarshal(rawPart, &p) != nil || !p.known():
			skipped++
		case answering && p.unfinished():
			return errEnough
		default:
			r.part(m, p)
		}
		return nil
	}, `SELECT m.id, p.id, m.data, p.data, (
			SELECT id FROM message WHERE session_id = ?1 AND CASE WHEN json_valid(data) THEN data ->> 'role' = 'assistant' END
			ORDER BY time_created DESC, id DESC LIMIT 1
		) FROM message m JOIN part p ON p.message_id = m.id
		WHERE m.session_id = ?1 ORDER BY m.time_created, m.id, p.id`, id)
	if r.flush(); skipped > 0 {
		emit(transcript.Notice("Skipped %d of the parts of %s: they are damaged, or of a kind that Reins does not know.", skipped, id))
	}
	return err
}

type storedPart struct {
	part
	Ignored  bool   `json:"ignored"`
	Filename string `json:"filename"`
}

func (p storedPart) known() bool {
	return slices.Contains([]string{
		"text", "tool", "file", "compaction", "reasoning", "step-start", "step-finish", "snapshot", "patch", "agent", "subtask", "retry",
	}, p.Type)
}

func (p storedPart) unfinished() bool {
	return p.Type == "text" && p.Time.End == 0 || p.State.Status == "pending" || p.State.Status == "running"
}

// A replay turns stored parts into events.
type replay struct {
	transcript.Teller
	dir string
	// prompt has the parts so far of the user's message with that id.
	prompt []string
	id     string
}

func (r *replay) part(m info, p storedPart) {
	r.Time, r.Model = time.UnixMilli(cmp.Or(p.Time.End, p.State.Time.End, m.Time.Created)), m.Model
	switch {
	case p.Type == "tool":
		r.Tell(p.outcome(r.dir, p.creation(r.dir)))
	case p.Type == "compaction":
		r.Tell(event.ContextCompacted{})
	case p.Type == "file" && m.Role != assistant:
		r.id, r.prompt = m.ID, append(r.prompt, "["+cmp.Or(p.Filename, "file")+"]")
	case p.Type != "text", p.Synthetic, p.Ignored, m.isSummary(), strings.TrimSpace(p.Text) == "":
	case m.Role == assistant:
		r.Tell(event.MessageCompleted{ID: p.ID, Text: p.Text})
	default:
		r.id, r.prompt = m.ID, append(r.prompt, p.Text)
	}
}

func (r *replay) flush() {
	if r.prompt != nil {
		r.Prompt(r.id, strings.Join(r.prompt, "\n"))
		r.prompt = nil
	}
}

// creation returns the diff of a write that made its file. What another replaced is not kept.
func (p part) creation(dir string) string {
	var found struct {
		Existed *bool `json:"exists"`
	}
	if p.Tool != "write" || wire.Unmarshal(p.State.Metadata, &found) != nil || found.Existed == nil || *found.Existed {
		return ""
	}
	args := argumentsOf(p.State.Input)
	return udiff.Unified("/dev/null", fspath.From(dir, args.text("filePath")), "", args.text("content"))
}
