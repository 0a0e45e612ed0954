package opencode

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

type command struct {
	Name string `json:"name"`
	// Template is not text for an MCP server's prompt, which is fetched on use.
	Template any `json:"template"`
}

// command runs a slash command, if OpenCode has it.
func (t *turn) command(text string) (handled bool, err error) {
	end := strings.IndexAny(text+" ", jsSpace)
	name, args := text[1:end], trimAsJS(text[end:])
	var commands []command
	if err := t.seat.do(t.ctx, "GET /command", nil, &commands); err != nil {
		return true, errors.Join(err, driver.ErrNotKept)
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.Name == name })
	switch {
	case i < 0 && (name == "compact" || name == "summarize"):
		return true, t.run("summarize", t.like.Model)
	case i < 0:
		return false, nil
	}
	if err := t.checkCommand(commands[i], args); err != nil {
		if t.ctx.Err() != nil {
			return true, t.ctx.Err()
		}
		// It counts as kept, as a handover would take it around the refusal.
		return true, &driver.Error{Err: fmt.Errorf("did not run /%s: %w", name, err), Fix: "Allow that, or change the command."}
	}
	body := table{"command": name, "arguments": args, "model": t.like.Model.Provider + "/" + t.like.Model.Model}
	if t.like.Variant != "" {
		body["variant"] = t.like.Variant
	}
	return true, t.run("command", body)
}

// checkCommand decides what OpenCode does as it fills in a template: it runs
// each !`command` and reads each @path, before any plugin hears of it.
func (t *turn) checkCommand(c command, args string) error {
	template, known := c.Template.(string)
	if !known {
		return &driver.Error{Code: event.CodeUnsupported, Err: errors.New("it is an MCP server's prompt, whose text may run commands that Reins cannot see")}
	}
	text := expand(template, args)
	for _, match := range regexp.MustCompile("!`([^`]+)`").FindAllStringSubmatch(text, -1) {
		if err := t.checkAside(t.ctx, event.Tool{Kind: event.Shell, Name: "bash", Command: match[1]}); err != nil {
			return err
		}
	}
	return t.checkMentions(t.ctx, text)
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
		case n == last && n == 0:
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
