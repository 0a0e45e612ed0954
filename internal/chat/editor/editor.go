// Package editor holds the text that a person is typing, and what they have typed before.
//
// The textarea of Bubbles would do, but for its clipboard package, which
// searches the PATH whenever the program starts.
package editor

import (
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/reins/reins/internal/chat/layout"
	"github.com/reins/reins/internal/cli/console"
)

// An Editor has text of any number of lines, with the keys of a shell. The text is always clean.
type Editor struct {
	// before and after are the text on either side of the cursor.
	before, after string
	// killed is what Ctrl+Y brings back.
	killed string
}

// Text returns all of it.
func (e *Editor) Text() string { return e.before + e.after }

// Empty reports whether there is no text.
func (e *Editor) Empty() bool { return e.before == "" && e.after == "" }

// Set replaces the text, and puts the cursor at its end.
func (e *Editor) Set(text string) {
	e.before, e.after = "", ""
	e.Insert(text)
}

// Insert adds text at the cursor. Terminals paste a line's end as CR.
func (e *Editor) Insert(text string) {
	e.before += console.Clean(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"))
}

// Word returns what is between the last space and the cursor.
func (e *Editor) Word() string { return e.before[strings.LastIndexAny(e.before, " \t\n")+1:] }

// Complete replaces [Editor.Word].
func (e *Editor) Complete(word string) {
	e.before = strings.TrimSuffix(e.before, e.Word())
	e.Insert(word)
}

// Press handles a key, unless it is none of an editor's.
func (e *Editor) Press(key tea.KeyPressMsg) {
	switch key.Keystroke() {
	case "left", "ctrl+b":
		e.move(-lastCharacter(e.before))
	case "right", "ctrl+f":
		e.move(firstCharacter(e.after))
	case "alt+left", "ctrl+left", "alt+b":
		e.move(-lastWord(e.before, isWordy))
	case "alt+right", "ctrl+right", "alt+f":
		e.move(firstWord(e.after))
	case "home", "ctrl+a":
		e.move(-lastLine(e.before))
	case "end", "ctrl+e":
		e.move(firstLine(e.after))
	case "backspace", "shift+backspace", "ctrl+h":
		e.before = e.before[:len(e.before)-lastCharacter(e.before)]
	case "delete", "ctrl+d":
		e.after = e.after[firstCharacter(e.after):]
	case "alt+backspace", "ctrl+backspace":
		e.kill(-lastWord(e.before, isWordy))
	case "ctrl+w":
		e.kill(-lastWord(e.before, func(r rune) bool { return !unicode.IsSpace(r) }))
	case "alt+d", "ctrl+delete":
		e.kill(firstWord(e.after))
	case "ctrl+u":
		e.kill(-max(lastLine(e.before), lastCharacter(e.before)))
	case "ctrl+k":
		e.kill(max(firstLine(e.after), firstCharacter(e.after)))
	case "ctrl+y":
		e.before += e.killed
	case "alt+enter", "shift+enter", "ctrl+j":
		e.before += "\n"
	case "shift+space":
		e.before += " "
	default:
		e.Insert(key.Text)
	}
}

// move takes the cursor that many bytes on.
func (e *Editor) move(bytes int) {
	text, at := e.Text(), len(e.before)+bytes
	e.before, e.after = text[:at], text[at:]
}

// kill cuts that many bytes after the cursor, or before it if they are negative.
func (e *Editor) kill(bytes int) {
	if bytes < 0 {
		e.move(bytes)
		bytes = -bytes
	}
	if bytes > 0 {
		e.killed, e.after = e.after[:bytes], e.after[bytes:]
	}
}

// These return the length of a part of text, in bytes.

func firstCharacter(text string) int {
	if text == "" {
		return 0
	}
	character, _ := layout.Next(text)
	return len(character)
}

func lastCharacter(text string) (length int) {
	for text = text[max(strings.LastIndexAny(text, " \n"), 0):]; text != ""; text = text[length:] {
		length = firstCharacter(text)
	}
	return length
}

func firstWord(text string) int {
	return len(text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(text, not(isWordy)), isWordy))
}

func lastWord(text string, within func(rune) bool) int {
	return len(text) - len(strings.TrimRightFunc(strings.TrimRightFunc(text, not(within)), within))
}

func firstLine(text string) int {
	line, _, _ := strings.Cut(text, "\n")
	return len(line)
}

func lastLine(text string) int { return len(text) - strings.LastIndexByte(text, '\n') - 1 }

func isWordy(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }

func not(is func(rune) bool) func(rune) bool { return func(r rune) bool { return !is(r) } }
