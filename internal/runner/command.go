package runner

import (
	"slices"
	"strings"
	"unicode"

	"github.com/reins/reins/driver"
)

// A project's files can define commands, so what a harness offers is bounded.
const (
	maxCommands    = 500
	maxCommandName = 100
	maxCommandText = 200 // in characters
)

func (l *link) Offer(commands []driver.SlashCommand) {
	l.job.Load().Log.Offer(l.harness.Name, tidyCommands(commands))
}

// tidyCommands returns those that a prompt can name, once each and by name.
func tidyCommands(offered []driver.SlashCommand) (commands []driver.SlashCommand) {
	for _, c := range offered {
		name := strings.TrimPrefix(c.Name, "/")
		usable := len(name) <= maxCommandName && IsCommand("/"+name) && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' })
		if usable && !slices.ContainsFunc(commands, func(c driver.SlashCommand) bool { return c.Name == name }) {
			commands = append(commands, driver.SlashCommand{Name: name, Description: oneLine(c.Description), Hint: oneLine(c.Hint)})
		}
		if len(commands) == maxCommands {
			break
		}
	}
	slices.SortFunc(commands, func(a, b driver.SlashCommand) int { return strings.Compare(a.Name, b.Name) })
	return commands
}

// oneLine returns the start of text, with nothing in it that steers a terminal.
func oneLine(text string) string {
	var line []rune
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control)
	}) {
		for _, r := range " " + word {
			if line = append(line, r); len(line) > 1+maxCommandText {
				return string(line[1:maxCommandText]) + "…"
			}
		}
	}
	return strings.TrimPrefix(string(line), " ")
}

// IsCommand tells "/review main" from "/etc/hosts is wrong".
func IsCommand(text string) bool {
	rest, ok := strings.CutPrefix(text, "/")
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_:."
	after := strings.TrimLeft(rest, nameCharacters)
	return ok && after != rest && rest[0] != '.' && (after == "" || after[0] <= ' ')
}
