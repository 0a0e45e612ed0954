package frontmatter

import (
	"errors"
	"fmt"
	"strings"
)

// A Field is a key and its value, for a reader that must account for them all.
// Its errors read on from the key, as in "tools is empty".
type Field struct {
	// Key is in lower case, with hyphens.
	Key  string
	Line int

	value []string
}

// An Item is one value of a list.
type Item struct {
	Text string
	Line int
}

// Fields returns the fields in their order, repeats included.
func (d Document) Fields() []Field {
	fields := make([]Field, len(d.fields))
	for i, f := range d.fields {
		fields[i] = Field{f.key, f.line, f.value}
	}
	return fields
}

// YAML returns the value as it was typed, from the rest of the key's line on.
func (f Field) YAML() string { return strings.Join(f.value, "\n") }

// below returns the lines under the key's own, but for blank ones and comments.
func (f Field) below() (lines []Item) {
	for i, line := range f.value[1:] {
		if line = strings.TrimSpace(line); uncomment(line) != "" {
			lines = append(lines, Item{line, f.Line + 1 + i})
		}
	}
	return lines
}

// Continuation returns the lines that only their indent makes part of the value.
func (f Field) Continuation() []Item {
	if blockHeader().MatchString(uncomment(f.value[0])) {
		return nil
	}
	return f.below()
}

// Text returns prose, as [Document.Text] does.
func (f Field) Text() (string, error) {
	text, plain, err := field{value: f.value}.scalar()
	if plain && (strings.HasPrefix(text, "- ") || enclosed(text)) {
		return "", errors.New("is a list or a table: write text, in quotes if it looks like one")
	}
	return text, err
}

// Word returns a single name, without its comment.
func (f Field) Word() (string, error) {
	text, plain, err := field{value: f.value}.scalar()
	switch {
	case !plain:
		return text, err
	case uncomment(f.value[0]) != "" && len(f.below()) > 0, len(f.below()) > 1:
		return "", errors.New("goes on over the next line: give it one value, and remove the indent of any key below it")
	case strings.HasPrefix(text, "- ") || strings.IndexAny(text, "[{") == 0 || strings.Contains(uncomment(text), ": "):
		return "", errors.New("is a list or a table: give it one value")
	case strings.IndexAny(text, `"'“”‘’„`) == 0:
		return "", errors.New("has curly or unmatched quotes: remove them")
	}
	return uncomment(text), nil
}

// List returns the items of a list: in brackets, on lines that start with a dash,
// or with just commas between them. An empty list is not nil.
func (f Field) List() ([]Item, error) { return f.items(false) }

// Entries is like List, but takes a table too, whose items are "key: value".
func (f Field) Entries() ([]Item, error) { return f.items(true) }

func (f Field) items(table bool) (items []Item, err error) {
	lines := f.below()
	if head := f.value[0]; uncomment(head) != "" {
		lines = append([]Item{{head, f.Line}}, lines...)
	}
	switch {
	case len(lines) == 0:
		return nil, errors.New("has no value: list some, write [] for none, or remove the line")
	case lines[0].Text[0] == '{' && !table:
		return nil, errors.New("is a table: write a list, such as [one, two]")
	case lines[0].Text[0] == '[' || lines[0].Text[0] == '{':
		lines, err = unbracket(split(lines, 1))
	case lines[0].Line == f.Line && len(lines) > 1:
		err = errors.New("goes on over the next line: put the list in [ ], and remove the indent of any key below it")
	case lines[0].Line == f.Line:
		lines = split(lines, 0)
	default:
		for i, line := range lines {
			text, dashed := strings.CutPrefix(line.Text, "-")
			if !dashed && !table {
				return nil, fmt.Errorf("has no dash on line %d: start each item with one, or remove the indent of a key", line.Line)
			}
			lines[i].Text = text
		}
	}
	items = []Item{}
	for _, line := range lines {
		text, plain, itemErr := field{value: []string{line.Text}}.scalar()
		if plain {
			text = uncomment(text)
		}
		if err = errors.Join(err, itemErr); text != "" {
			items = append(items, Item{text, line.Line})
		}
	}
	return items, err
}

// split cuts lines at the commas that are that deep in brackets and outside
// quotes, and drops comments.
func split(lines []Item, level int) (items []Item) {
	var quote rune
	var item Item
	depth := 0
	for _, line := range lines {
		last := ' '
		for _, r := range line.Text + " " {
			if quote == 0 && r == '#' && last == ' ' {
				break
			}
			switch {
			case quote != 0:
				if r == quote && (last != '\\' || quote == '\'') {
					quote = 0
				}
			case (r == '"' || r == '\'') && strings.ContainsRune(" ,[{", last):
				quote = r
			case r == '[' || r == '{':
				depth++
			case r == ']' || r == '}':
				depth--
			}
			if last = r; r == ',' && quote == 0 && depth == level {
				items, item = append(items, item), Item{}
				continue
			}
			if strings.Trim(item.Text, " [{") == "" {
				item.Line = line.Line
			}
			item.Text += string(r)
		}
	}
	return append(items, item)
}

// unbracket takes the brackets off the first item and the last.
func unbracket(items []Item) ([]Item, error) {
	closing := map[byte]string{'[': "]", '{': "}"}[items[0].Text[0]]
	items[0].Text = items[0].Text[1:]
	last := &items[len(items)-1]
	text, closed := strings.CutSuffix(strings.TrimSpace(last.Text), closing)
	if last.Text = text; !closed {
		return nil, fmt.Errorf("does not end with %s: close the list, and remove the indent of any key below it", closing)
	}
	return items, nil
}

func enclosed(text string) bool {
	return strings.HasPrefix(text, "[") && strings.Index(text, "]") == len(text)-1 ||
		strings.HasPrefix(text, "{") && strings.Index(text, "}") == len(text)-1
}
