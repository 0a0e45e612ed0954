package skill

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

const (
	ellipsis = "…"
	// minDescription is the fewest bytes of a description that tell anything.
	minDescription = 24
)

// Index lists the skills that are not hidden, by name and one a line, in at
// most budget bytes. To fit, it shortens the longest descriptions to one length,
// then gives names alone, then counts the skills whose names do not fit.
func Index(skills []Skill, budget int) string {
	skills = slices.DeleteFunc(slices.Clone(skills), func(s Skill) bool { return s.Hidden })
	longest := 0
	for i, s := range skills {
		skills[i].Name, skills[i].Description = oneLine(s.Name), oneLine(s.Description)
		longest = max(longest, len(skills[i].Description))
	}
	slices.SortStableFunc(skills, byName)

	if all := list(skills, longest); len(all) <= budget {
		return all
	}
	if limit := sort.Search(longest, func(n int) bool { return len(list(skills, n)) > budget }) - 1; limit >= minDescription {
		return list(skills, limit)
	}
	if names := list(skills, 0); len(names) <= budget {
		return names
	}
	first := func(n int) string { return list(skills[:n], 0) + fmt.Sprintf("(%d more)\n", len(skills)-n) }
	if n := sort.Search(len(skills), func(n int) bool { return len(first(n)) > budget }) - 1; n >= 0 {
		return first(n)
	}
	return ""
}

// list gives each description at most limit bytes.
func list(skills []Skill, limit int) string {
	var b strings.Builder
	for _, s := range skills {
		b.WriteString("- " + s.Name)
		if description := shorten(s.Description, limit); description != "" {
			b.WriteString(": " + description)
		}
		b.WriteByte('\n')
	}
	return b.String()
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if limit < minDescription {
		return ""
	}
	end := limit - len(ellipsis)
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}
