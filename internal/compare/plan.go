package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins"
)

// The defaults of a [Plan].
const (
	DefaultParallel     = 4
	DefaultCheckTimeout = 10 * time.Minute
)

// maxAttempts guards against a slip of the finger, as each attempt costs money and a checkout.
const maxAttempts = 500

// EditWorktree is the rule that attempts get when no permission is chosen.
const EditWorktree = "edit:**"

// A Plan asks for a comparison. Only Tasks and Entrants are needed.
type Plan struct {
	// Dir is a folder of a git repository.
	Dir   string
	Tasks []Task
	// Entrants have the form HARNESS or HARNESS:MODEL.
	Entrants []string
	// Check is that of the tasks that have none.
	Check string
	// Repeat is how often each entrant does each task, and Parallel how many attempts go on at once.
	Repeat, Parallel int
	// Timeout limits each run, unless it is zero, and CheckTimeout each check.
	Timeout, CheckTimeout time.Duration
	// Settings are those of every run, but for the harness, the model and the fallbacks.
	Settings reins.Settings

	// Begun is told of the comparison before any attempt starts. Progress is then told
	// of each attempt whose state has changed, one at a time. Either may be nil.
	Begun    func(Comparison)
	Progress func(Attempt)
	// Kill, once closed, ends the grace of the runs that are being cancelled.
	Kill <-chan struct{}
}

// Split returns the parts of an entrant. A model's name may hold colons of its own.
func Split(entrant string) (harness, model string) {
	harness, model, _ = strings.Cut(entrant, ":")
	return strings.TrimSpace(harness), strings.TrimSpace(model)
}

// complete returns p with its defaults, or what is wrong with it.
func (p Plan) complete(rt *reins.Runtime) (_ Plan, err error) {
	if p.Repeat < 0 || p.Parallel < 0 || p.CheckTimeout < 0 {
		return p, invalid("a count or a time is negative; leave it out for the default")
	}
	if p.Settings.Exact != nil {
		return p, invalid("a comparison takes its permission from config, so it cannot have exact rights; leave exact out")
	}
	p.Repeat, p.Parallel = cmp.Or(p.Repeat, 1), cmp.Or(p.Parallel, DefaultParallel)
	p.CheckTimeout = cmp.Or(p.CheckTimeout, DefaultCheckTimeout)

	// With nobody to ask, no entrant could change a thing.
	if usual := rt.Defaults().Permission; p.Settings.Permission == "" && (usual == reins.Ask || usual == reins.NoShell) {
		p.Settings.Allow = append([]string{EditWorktree}, p.Settings.Allow...)
	}
	if p.Entrants, err = p.entrants(rt); err != nil {
		return p, err
	}
	if p.Tasks, err = p.tasks(rt); err != nil {
		return p, err
	}
	if each := len(p.Tasks) * len(p.Entrants); p.Repeat > maxAttempts/each {
		return p, invalid("tasks × entrants × repeats is %d × %d × %d, over the limit of %d attempts; split it into several comparisons",
			len(p.Tasks), len(p.Entrants), p.Repeat, maxAttempts)
	}
	return p, nil
}

func (p Plan) entrants(rt *reins.Runtime) (all []string, _ error) {
	if len(p.Entrants) == 0 {
		return nil, invalid("there is no entrant; name the harnesses to compare")
	}
	for _, entrant := range p.Entrants {
		harness, model := Split(entrant)
		if harness == "" {
			return nil, invalid("the entrant %q names no harness; write HARNESS or HARNESS:MODEL", entrant)
		}
		if err := rt.Check(reins.Prompt{Text: "any", Settings: p.settings(entrant)}); err != nil {
			return nil, err
		}
		if entrant = harness; model != "" {
			entrant += ":" + model
		}
		if slices.Contains(all, entrant) {
			return nil, invalid("%s is entered twice; enter it once, and repeat the comparison", entrant)
		}
		all = append(all, entrant)
	}
	return all, nil
}

func (p Plan) tasks(rt *reins.Runtime) (all []Task, _ error) {
	if len(p.Tasks) == 0 {
		return nil, invalid("there is no task; say what you want done")
	}
	named := map[string]bool{}
	for i, task := range p.Tasks {
		task.Name = task.nameAt(i)
		task.Check = cmp.Or(strings.TrimSpace(task.Check), strings.TrimSpace(p.Check))
		if named[task.Name] {
			return nil, invalid("two tasks are named %q; rename one", task.Name)
		}
		if err := rt.Check(reins.Prompt{Text: task.Prompt, Timeout: p.Timeout}); err != nil {
			return nil, fmt.Errorf("%s: %w", task.Name, err)
		}
		named[task.Name], all = true, append(all, task)
	}
	return all, nil
}

// nameAt returns the name of the task at that index.
func (t Task) nameAt(i int) string {
	return cmp.Or(strings.TrimSpace(t.Name), fmt.Sprint("task ", i+1))
}

// settings are those of an entrant's runs. With no fallback, it is measured by itself.
func (p Plan) settings(entrant string) reins.Settings {
	s := p.Settings
	s.Harness, s.Model = Split(entrant)
	s.Fallback, s.WaitForReset = []string{}, false
	return s
}

// attempts are in the order in which they start: rivals run at the same time, under the same load.
func (p Plan) attempts() (all []Attempt) {
	for _, task := range p.Tasks {
		for round := range p.Repeat {
			for _, entrant := range p.Entrants {
				all = append(all, Attempt{Number: len(all) + 1, Entrant: entrant, Task: task.Name, Round: round + 1, State: Queued})
			}
		}
	}
	return all
}
