package opencode

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A command is a slash command with its arguments. As OpenCode fills in its
// template, it runs each !`command` and reads each @path, and tells no plugin.
type command struct {
	name, args string
	// text is the filled-in template, as far as that is known.
	text string
	runs []event.Tool
}

// A listedCommand is one of the project's or the user's, a skill or an MCP prompt.
type listedCommand struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Template    any    `json:"template"`
	// Hints are the template's placeholders, such as "$1".
	Hints []string `json:"hints"`
}

// listCommands also offers them.
func (c *conn) listCommands(ctx context.Context, s *seat) (known []listedCommand, _ error) {
	if err := s.do(ctx, "GET /command", nil, &known); err != nil {
		return nil, err
	}
	var offered []driver.SlashCommand
	for _, k := range known {
		command := driver.SlashCommand{Name: k.Name, Description: k.Description}
		if len(k.Hints) > 0 {
			command.Hint = "[arguments]"
		}
		offered = append(offered, command)
	}
	c.cfg.Host.Offer(append(offered, driver.SlashCommand{Name: "compact", Description: "Summarize the conversation to free up context"}))
	return known, nil
}

// offerCommands lists them in the background, as that waits for the MCP servers.
func (c *conn) offerCommands() {
	ctx, cancel := context.WithCancel(c.life)
	var listing sync.WaitGroup
	s := c.seat
	listing.Go(func() { _, _ = c.listCommands(ctx, s) }) // a server in trouble fails the turn
	c.cfg.Scope.Defer(func(context.Context) error {
		cancel()
		listing.Wait()
		return nil
	})
}

// findCommand returns nil unless the turn is a command that OpenCode has.
func (c *conn) findCommand(ctx context.Context, in *driver.Turn) (*command, error) {
	if !in.Command {
		return nil, nil
	}
	if err := c.settle(ctx); err != nil {
		return nil, err
	}
	known, err := c.listCommands(ctx, c.seat)
	if err != nil {
		return nil, err
	}
	end := strings.IndexAny(in.Text+" ", jsSpace)
	for _, k := range known {
		if k.Name == in.Text[1:end] {
			cmd := newCommand(k.Name, k.Template, trimAsJS(in.Text[end:]))
			if cmd.runs != nil { // they run in the server's own folder
				c.launch.Dir = c.cfg.Dir
			}
			return cmd, nil
		}
	}
	return nil, nil
}

func newCommand(name string, template any, args string) *command {
	cmd := &command{name: name, args: args, text: args}
	text, known := template.(string)
	if !known {
		cmd.runs = []event.Tool{{Kind: event.Shell, Name: "bash", Title: "Any commands in the MCP prompt " + name + ", whose text Reins cannot see"}}
		return cmd
	}
	cmd.text = expand(text, args)
	for _, match := range regexp.MustCompile("!`([^`]+)`").FindAllStringSubmatch(cmd.text, -1) {
		cmd.runs = append(cmd.runs, event.Tool{Kind: event.Shell, Name: "bash", Command: match[1]})
	}
	return cmd
}

func (t *turn) runCommand(cmd *command) error {
	err := t.checkMentions(t.ctx, cmd.text)
	// It also reads each @path in what the commands print, which no deny rule would see.
	if err == nil && cmd.runs != nil && slices.Contains(t.conn.cfg.Policy.Denied, event.Read) {
		err = t.checkAside(t.ctx, event.Tool{Kind: event.Read, Name: "read", Title: "Any file that the output of its commands mentions with @"})
	}
	for i := 0; err == nil && i < len(cmd.runs); i++ {
		err = t.checkAside(t.ctx, cmd.runs[i])
	}
	if err != nil && t.ctx.Err() == nil {
		return &driver.Error{Err: fmt.Errorf("did not run /%s: %w", cmd.name, err), Fix: "Allow that, or change the command."}
	}
	return t.run("command", struct {
		Command string `json:"command"`
		Args    string `json:"arguments"`
		Model   string `json:"model"`
		Variant string `json:"variant,omitzero"`
	}{cmd.name, cmd.args, t.like.Model.Provider + "/" + t.like.Model.Model, t.like.Variant})
}

// expand puts arguments into a template exactly as OpenCode does.
func expand(template, args string) string {
	const space = "[" + jsSpace + "]"
	words := regexp.MustCompile(`(?i)\[Image`+space+`+\d+\]|"[^"]*"|'[^']*'|[^"'`+jsSpace+`]+`).FindAllString(args, -1)
	for i, word := range words {
		if word[0] == '"' || word[0] == '\'' {
			words[i] = word[1 : len(word)-1]
		}
	}
	placeholder := regexp.MustCompile(`\$\d+`)
	position := func(mark string) int {
		n, _ := strconv.Atoi(mark[1:]) // too large is as large as can be
		return n
	}
	last := -1
	for _, mark := range placeholder.FindAllString(template, -1) {
		last = max(last, position(mark))
	}
	text := placeholder.ReplaceAllStringFunc(template, func(mark string) string {
		switch n := position(mark); {
		case n > len(words):
			return ""
		case last == 0:
			return strings.Join(words[max(0, len(words)-1):], "")
		case n == last:
			return strings.Join(words[n-1:], " ")
		case n == 0:
			return "undefined"
		default:
			return words[n-1]
		}
	})
	text = replaceAsJS(text, "$ARGUMENTS", args)
	if last < 0 && args != "" && !strings.Contains(template, "$ARGUMENTS") {
		text += "\n\n" + args
	}
	return text
}

// replaceAsJS is replaceAll, in whose replacement $ has meanings.
func replaceAsJS(text, old, replacement string) string {
	var out strings.Builder
	for at := 0; ; {
		i := strings.Index(text[at:], old)
		if i < 0 {
			return out.String() + text[at:]
		}
		start, end := at+i, at+i+len(old)
		out.WriteString(text[at:start])
		out.WriteString(strings.NewReplacer("$$", "$", "$&", old, "$`", text[:start], "$'", text[end:]).Replace(replacement))
		at = end
	}
}
