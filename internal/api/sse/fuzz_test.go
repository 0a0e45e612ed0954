package sse

import (
	"context"
	"encoding/json"
	"iter"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func FuzzTextStaysInItsFrame(f *testing.F) {
	f.Add("a\n\nid: 9\r\rdata: forged\u2028\xff")
	f.Fuzz(func(t *testing.T, text string) {
		w := httptest.NewRecorder()
		if err := Send(t.Context(), w, func(context.Context) iter.Seq[Frame] {
			return slices.Values([]Frame{{ID: "1", Name: "notice", Data: text}})
		}); err != nil {
			t.Fatal(err)
		}
		data, begins := strings.CutPrefix(w.Body.String(), pulse+"id: 1\nevent: notice\ndata: ")
		data, ends := strings.CutSuffix(data, "\n\n")
		var back string
		if !begins || !ends || strings.ContainsAny(data, "\r\n") || json.Unmarshal([]byte(data), &back) != nil || back != string([]rune(text)) {
			t.Errorf("%q was sent as %q", text, w.Body)
		}
	})
}
