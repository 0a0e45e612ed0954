package chat

import "testing"

func TestTabTakesAFileThatTypingHasNotOutrun(t *testing.T) {
	for word, want := range map[string]string{"@Pars": "@src/parser.go ", "@lex": "@lex"} {
		m := &model{completion: &completion{word: word, menu: menu{items: []item{{value: "@src/parser.go"}}}}}
		m.draft.Set(word)
		if m.pressInCompletion("tab"); m.draft.Text() != want {
			t.Errorf("Tab after %s gave %q, want %q", word, m.draft.Text(), want)
		}
	}
}
