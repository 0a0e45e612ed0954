package opencode

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/reins/reins/driver"
)

// maxInlineText is the largest file that goes into a prompt whole.
const maxInlineText = 256 << 10

// A prompt is a message of the user's.
type prompt struct {
	ID      string   `json:"messageID,omitzero"`
	Model   modelRef `json:"model"`
	Variant string   `json:"variant,omitzero"`
	NoReply bool     `json:"noReply,omitzero"`
	Parts   []any    `json:"parts"`
}

type textPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Synthetic text reaches the model, and is not shown as the user's.
	Synthetic bool  `json:"synthetic,omitzero"`
	Metadata  table `json:"metadata,omitzero"`
}

func (c *conn) Prompt(ctx context.Context, in *driver.Turn) error {
	cmd, err := c.findCommand(ctx, in)
	if err != nil {
		return errors.Join(err, driver.ErrNotKept)
	}
	t, err := c.newTurn(ctx, in.Sink, in.Model, in.Effort, in.Text)
	if err != nil {
		return errors.Join(err, driver.ErrNotKept)
	}
	defer t.close()
	switch {
	case cmd != nil:
		return t.runCommand(cmd)
	case in.Command && (in.Text == "/compact" || in.Text == "/summarize"): // these belong to its terminal UI
		return t.run("summarize", t.like.Model)
	}
	p := t.like
	p.Parts = partsOf(in, t.seat.catalog.models[p.Model])
	return t.run("message", p)
}

func (c *conn) Compact(ctx context.Context, s driver.Sink) error {
	t, err := c.newTurn(ctx, s, c.model, "", "")
	if err != nil {
		return err
	}
	defer t.close()
	return t.run("summarize", t.like.Model)
}

func (c *conn) Steer(ctx context.Context, text string) error {
	t := c.running.Load()
	if t == nil {
		return errNoTurn
	}
	return t.steer(ctx, text)
}

// Inject stores messages that the plugin gives their roles.
func (c *conn) Inject(ctx context.Context, history []driver.Message) error {
	if len(history) == 0 {
		return nil
	}
	model, err := c.prepare(ctx, c.model, "", history[0].Text)
	if err != nil {
		return err
	}
	var stored message
	for _, m := range history {
		text := textPart{Type: "text", Text: cmp.Or(m.Text, " ")}
		if m.Assistant {
			text.Metadata = table{"reins": table{
				"role": assistant, "parentID": stored.Info.ID, "finish": "stop", "mode": "build",
				"providerID": model.Provider, "modelID": model.Model, "cost": 0, "tokens": tokens{},
				"path": table{"cwd": c.seat.paths.Directory, "root": c.seat.paths.Worktree},
			}}
		}
		if err := c.seat.do(ctx, "POST /session/"+c.id+"/message", prompt{Model: model, NoReply: true, Parts: []any{text}}, &stored); err != nil {
			return sessionError(err)
		}
		if m.Assistant != (stored.Info.Role == assistant) {
			return fmt.Errorf("stored an earlier answer under the role %q", stored.Info.Role)
		}
	}
	return nil
}

// prepare makes the conn ready for a message to that model.
func (c *conn) prepare(ctx context.Context, model, effort, text string) (modelRef, error) {
	// OpenCode may import a plugin that has appeared since it started.
	if _, err := projectOf(c.cfg); err != nil {
		return modelRef{}, err
	}
	c.model = model
	if err := c.settle(ctx); err != nil {
		return modelRef{}, err
	}
	ref, err := c.seat.catalog.choose(model, effort)
	if err != nil {
		return ref, err
	}
	return ref, c.begin(ctx, text)
}

func partsOf(in *driver.Turn, m model) (parts []any) {
	if in.Context != "" {
		parts = append(parts, textPart{Type: "text", Text: in.Context + "\n", Synthetic: true})
	}
	for _, f := range in.Images {
		parts = append(parts, inline(f.Name, f.MediaType, f.Data))
	}
	for _, f := range in.Files {
		switch {
		case f.MediaType == "application/pdf" && m.Capabilities.Input["pdf"]:
			parts = append(parts, inline(f.Name, f.MediaType, f.Data))
		case f.MediaType != "application/pdf" && len(f.Data) <= maxInlineText && utf8.Valid(f.Data) && bytes.IndexByte(f.Data, 0) < 0:
			parts = append(parts, inline(f.Path, "text/plain", f.Data))
		default:
			parts = append(parts, textPart{Type: "text", Text: fmt.Sprintf("The user attached the file %q.\n", f.Path), Synthetic: true})
		}
	}
	return append(parts, textPart{Type: "text", Text: in.Text})
}
