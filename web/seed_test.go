//go:build unix

package web_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// longRuns of a prompt and an answer make a session of 10,000 messages.
const longRuns = 5000

// seedLongSession writes a store that holds the session "long", and returns its path.
func seedLongSession(t testing.TB, data, workspace string) string {
	path := filepath.Join(data, "reins.db")
	db, err := store.Open(t.Context(), path)
	must(t, err)
	session := store.Session{ID: store.NewID("ses"), Name: "long", Dir: workspace, Settings: `{"harness":"claude"}`}
	must(t, db.Create(t.Context(), session))
	log, err := db.Own(t.Context(), session.ID, func() {})
	must(t, err)
	for n := 1; n <= longRuns; n++ {
		run, text := store.NewID("run"), answer(n)
		for _, data := range []event.Data{
			event.RunStarted{Permission: "ask", Mode: "agent"},
			event.MessageUser{ID: run + ".m1", Text: fmt.Sprintf("Question %d.", n)},
			event.MessageDelta{ID: run + ".m2", Text: text},
			event.MessageCompleted{ID: run + ".m2", Text: text},
			event.RunCompleted{Text: text},
		} {
			log.Append(event.Event{Run: run, Source: event.Source{Harness: "claude"}, Data: data})
		}
	}
	must(t, log.Close())
	must(t, db.Close())
	return path
}

// answer varies in height and kind, as real ones do.
func answer(n int) string {
	text := fmt.Sprintf("Answer %d.", n) + strings.Repeat(" It has **some** words and `code` in it.", n%12)
	switch n % 5 {
	case 1:
		text += "\n\n```go\nfunc double(n int) int {\n\treturn 2 * n\n}\n```"
	case 3:
		text += "\n\n- one\n- two\n- three"
	}
	return text
}
