package compare

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/reins/reins/internal/phrase"
	"github.com/reins/reins/internal/textfile"
)

const taskForm = `begin each task with a line of [[task]], and follow it with prompt = "what to do"`

// ReadTasks reads a TOML file of [[task]] tables.
func ReadTasks(path string) ([]Task, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, invalid("%v", err)
	}
	f := &taskFile{path: path, text: text}
	for f.Reset([]byte(text)); f.NextExpression(); {
		if err := f.take(f.Expression()); err != nil {
			return nil, err
		}
	}
	if err := f.Error(); err != nil {
		return nil, f.syntaxError(err)
	}
	return f.tasks, f.check()
}

// A taskFile is parsed by expression, since a decoder would forget the lines.
type taskFile struct {
	unstable.Parser
	path, text string
	tasks      []Task
	// headings has the line of each task, and given the keys of the last.
	headings []int
	given    map[string]bool
}

func (f *taskFile) errorf(line int, format string, args ...any) error {
	return invalid("%s:%d: %s", f.path, line, fmt.Sprintf(format, args...))
}

func (f *taskFile) take(node *unstable.Node) error {
	key, line := f.key(node)
	if node.Kind != unstable.KeyValue {
		if node.Kind != unstable.ArrayTable || key != "task" && key != "tasks" {
			return f.errorf(line, "unknown heading: %s", taskForm)
		}
		f.tasks, f.headings, f.given = append(f.tasks, Task{}), append(f.headings, line), map[string]bool{}
		return nil
	}
	if len(f.tasks) == 0 {
		return f.errorf(line, "%s belongs to no task: %s", key, taskForm)
	}
	task := &f.tasks[len(f.tasks)-1]
	field := map[string]*string{"name": &task.Name, "prompt": &task.Prompt, "check": &task.Check}[key]
	switch {
	case field == nil:
		if nearest := phrase.Nearest(key, []string{"name", "prompt", "check"}); nearest != "" {
			return f.errorf(line, "unknown key %q: did you mean %q?", key, nearest)
		}
		return f.errorf(line, "unknown key %q: a task has a prompt, and may have a name and a check", key)
	case f.given[key]:
		return f.errorf(line, "this task has a %s already: put a line of [[task]] before each task", key)
	case node.Value().Kind != unstable.String:
		return f.errorf(line, `%s is not text: put it in "quotes"`, key)
	}
	*field, f.given[key] = strings.TrimSpace(string(node.Value().Data)), true
	return nil
}

// key returns the key of a heading or a value in lower case, and its line.
func (f *taskFile) key(node *unstable.Node) (key string, line int) {
	var parts []string
	for it := node.Key(); it.Next(); {
		parts, line = append(parts, string(it.Node().Data)), f.Shape(it.Node().Raw).Start.Line
	}
	return strings.ToLower(strings.Join(parts, ".")), line
}

func (f *taskFile) check() error {
	if len(f.tasks) == 0 {
		return f.errorf(1, "there is no task: %s", taskForm)
	}
	named := map[string]int{}
	for i, task := range f.tasks {
		line, name := f.headings[i], task.nameAt(i)
		if task.Prompt == "" {
			return f.errorf(line, `this task has no prompt: add prompt = "what to do"`)
		}
		if first, taken := named[name]; taken {
			return f.errorf(line, "the task on line %d is named %q too: rename one", first, name)
		}
		named[name] = line
	}
	return nil
}

func (f *taskFile) syntaxError(err error) error {
	fault, located := errors.AsType[*unstable.ParserError](err)
	if !located {
		return invalid("%s: %v", f.path, err)
	}
	at := len(strings.TrimRight(f.text, "\n"))
	if len(fault.Highlight) > 0 {
		at = min(at, int(f.Range(fault.Highlight).Offset))
	}
	line := 1 + strings.Count(f.text[:at], "\n")
	switch r, _ := utf8.DecodeRuneInString(f.text[at:]); {
	case !utf8.ValidString(f.text) || strings.Contains(f.text, "\x00"):
		return f.errorf(line, "this is not UTF-8: save the file as UTF-8")
	case r >= utf8.RuneSelf && r != utf8.RuneError:
		return f.errorf(line, "not valid TOML at %#U: retype the line with plain spaces and straight quotes", r)
	case len(f.tasks) == 0:
		return f.errorf(line, "not a TOML file of tasks: %s", taskForm)
	}
	return f.errorf(line, "not valid TOML (%s): put text in \"quotes\", or between ''' and ''' if it has quotes, backslashes or several lines", fault.Message)
}
