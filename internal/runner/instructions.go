package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/workspace"
)

// instruct gives the harness its standing instructions. They are frozen when the
// native session begins, so that the model's cache of them stays good.
func (j *Job) instruct(ctx context.Context, l *link) (err error) {
	instructor, ok := l.conn.(driver.Instructor)
	if !ok {
		return nil
	}
	b := &l.binding
	if b.NativeID == "" {
		if !l.hubTerms().Unreachable {
			b.Primer, b.Standing.Offer = j.prime(ctx, l)
		}
		b.Standing.Instructions, err = j.instructions(l)
		b.Told = b.Standing
	}
	if text := strings.TrimSpace(b.Primer + "\n\n" + b.Standing.Instructions); text != "" {
		instructor.Instruct(text)
	}
	return err
}

// instructions returns the caller's, and those of the project's that the
// harness does not load by itself.
func (j *Job) instructions(l *link) (string, error) {
	own := strings.TrimSpace(j.order.Role.Instructions + "\n\n" + j.order.Instructions)
	if j.remote() { // the project is the one that is there
		return own, nil
	}
	files, err := workspace.Instructions(j.Dir, l.instructionFiles())
	if err != nil {
		return "", &driver.Error{Err: err, Fix: "Mend that file, then try again."}
	}
	return strings.TrimSpace(j.gate.whereabouts() + "\n\n" + files + "\n\n" + own), nil
}

func (l *link) instructionFiles() []string {
	if reader, ok := l.conn.(driver.InstructionReader); ok {
		return reader.InstructionFiles()
	}
	return nil
}

// wouldRepeatInstructions reports, with a notice, that the harness now loads a
// file that its native session has had from us, as once a project is trusted.
func (j *Job) wouldRepeatInstructions(l *link) bool {
	then, now := l.binding.Loaded, l.instructionFiles()
	if slices.Equal(then, now) {
		return false
	}
	// A file that cannot be read fails the run further on.
	given, _ := workspace.Instructions(j.Dir, then)
	needed, _ := workspace.Instructions(j.Dir, slices.Concat(then, now))
	if given == needed {
		return false
	}
	j.notice("handover", "%s now loads the project's instructions itself. It starts anew from the log, to have them once.", j.harness.Name)
	return true
}

func restate(told, instructions string) string {
	if told == "" {
		return instructions
	}
	return "These replace the project's and the user's earlier instructions.\n\n" + cmp.Or(instructions, "(none)")
}
