package nanoclaw

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// What NanoClaw itself, and not its agent, hears and says.
const (
	clearCommand   = "/clear"
	uploadCommand  = "/upload-trace"
	clearedReply   = "Session cleared."
	displacedReply = "[superseded by a newer client]"
	failurePrefix  = "Error: "
)

// compose returns the message for a turn. NanoClaw takes any that begins with a
// slash for a command, even after white space, and any that begins with "/clear"
// for that one.
func compose(t *driver.Turn) (string, error) {
	if t.Model != "" || t.Effort != "" {
		return "", &driver.Error{
			Code: event.CodeUnsupported,
			Err:  errors.New("takes a model and an effort only in its own setup"),
			Fix:  "Leave out --model and --effort.",
		}
	}
	text := t.Text
	if t.Context != "" {
		text = t.Context + "\n\n" + text
	}
	seen := strings.ToLower(strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }))
	switch {
	case seen == "":
		return "", driver.Errorf(event.CodeUnsupported, "ignores an empty prompt")
	case seen[0] != '/':
		return text, nil
	case t.Command && (seen == clearCommand || seen == uploadCommand):
		return seen, nil
	case !t.Command, strings.HasPrefix(seen, clearCommand), strings.HasPrefix(seen, uploadCommand):
		return "Message: " + text, nil
	}
	dropped := []string{"/start", "/help", "/login", "/logout", "/doctor", "/config", "/remote-control"}
	if name := strings.Fields(seen)[0]; slices.Contains(dropped, name) {
		return "", &driver.Error{Code: event.CodeUnsupported, Err: fmt.Errorf("ignores the command %s", name), Fix: "Ask in plain words."}
	}
	return text, nil
}

// encode returns a message's line in ASCII. NanoClaw decodes each chunk that it
// reads by itself, which would break a character that spans two.
func encode(text string) ([]byte, error) {
	plain, err := wire.Marshal(map[string]string{"text": text})
	line := make([]byte, 0, len(plain)+1)
	for _, r := range string(plain) {
		if r < utf8.RuneSelf {
			line = append(line, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			line = fmt.Appendf(line, `\u%04x`, unit)
		}
	}
	return append(line, '\n'), err
}

// failure returns the error that a turn's last reply reports, if it is one.
func failure(reply string) error {
	cause, failed := strings.CutPrefix(reply, failurePrefix)
	if !failed {
		return nil
	}
	var status int
	_, rest, _ := strings.Cut(cause, "API Error: ")
	_, _ = fmt.Sscanf(rest, "%d", &status) // most have none
	e := &driver.Error{Code: driver.CodeForStatus(status), Err: errors.New(cause)}
	switch e.Code {
	case event.CodeNeedsLogin:
		e.Fix = "Renew the credentials in NanoClaw's own setup."
	case event.CodeError:
		e.Fix = "See NanoClaw's logs, then try again."
	}
	return e
}
