package handover

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

var tagStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)<(\s*/?\s*reins-)`) })

// Fence marks text as Reins's own, of the named kind. Nothing in it can close
// the fence or open another.
func Fence(kind, text string) string { return wrap(kind, escape(text)) }

func wrap(kind, text string) string { return "<reins-" + kind + ">" + text + "</reins-" + kind + ">" }

func escape(text string) string { return tagStart().ReplaceAllString(text, "&lt;$1") }

// shorten cuts the middle out of text that is over room bytes, and says so.
func shorten(text string, room int) string {
	if len(text) <= room {
		return text
	}
	const note = "\n[%d bytes left out]\n"
	half := max(0, room-len(note)-len("1000000")) / 2
	return strings.ToValidUTF8(text[:half]+fmt.Sprintf(note, len(text)-2*half)+text[len(text)-half:], "")
}
