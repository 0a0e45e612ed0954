package skill

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestIndex(t *testing.T) {
	skills := []Skill{
		{Name: "third-one", Description: strings.Repeat("é", 30)},
		{Name: "first-one", Description: "two\n- lines"},
		{Name: "hidden", Description: "d", Hidden: true},
		{Name: "second-one", Description: strings.Repeat("x", 40)},
	}
	described := func(second, third string) string {
		return "- first-one: two - lines\n- second-one: " + second + "\n- third-one: " + third + "\n"
	}
	for _, want := range []string{
		described(strings.Repeat("x", 40), strings.Repeat("é", 30)),
		described(strings.Repeat("x", 40), strings.Repeat("é", 20)+"…"),
		described(strings.Repeat("x", 22)+"…", strings.Repeat("é", 11)+"…"),
		"- first-one\n- second-one\n- third-one\n",
		"- first-one\n(2 more)\n",
		"(3 more)\n",
		"",
	} {
		if got := Index(skills, len(want)); got != want {
			t.Errorf("Index in %d bytes = %q, want %q", len(want), got, want)
		}
	}

	previous := 0
	for budget := -1; budget < 200; budget++ {
		got := Index(skills, budget)
		if len(got) > max(budget, 0) || len(got) < previous || !utf8.ValidString(got) {
			t.Errorf("Index in %d bytes = %q, after %d bytes in one fewer", budget, got, previous)
		}
		previous = len(got)
		if got := Index(nil, budget); got != "" {
			t.Errorf("Index of no skills in %d bytes = %q", budget, got)
		}
	}
}
