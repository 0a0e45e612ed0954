package flow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/policy"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/store"
)

// commandGrace is for a command to stop when asked, before it is killed.
const commandGrace = 3 * time.Second

// The answers about a command that was cut short.
const (
	runAgain   = "Run it again"
	takeAsDone = "Take it as done"
)

// commandLock is held for as long as any command lives, be it a dead process's.
func (r *runner) commandLock() string { return filepath.Join(r.folder, "commands.lock") }

// awaitCommands waits for those of an earlier run on this home to end. In a
// cluster they may be a frozen node's, which no other home would wait for either.
func (r *runner) awaitCommands(ctx context.Context) error {
	if r.ticket == nil {
		return proc.AwaitGuards(ctx, r.commandLock())
	}
	grace, cancel := context.WithTimeout(ctx, commandGrace)
	defer cancel()
	if err := proc.AwaitGuards(grace, r.commandLock()); grace.Err() == nil {
		return err
	}
	return ctx.Err()
}

func (r *runner) command(ctx context.Context, f frame, s *spec.Step) (outcome, error) {
	call, err := s.Invocation(f.scope)
	if err != nil {
		return r.refuse(f, err)
	}
	a := action{command: call.Args, do: func(ctx context.Context, _ string) (outcome, error) {
		if !s.Rerun {
			if err := r.journal.Sync(); err != nil {
				return outcome{}, err
			}
		}
		o, err := r.execute(ctx, s, call, filepath.Join(f.dir, call.Dir))
		o.Dir = f.dir
		return o, err
	}}
	if !r.rerun && !s.Rerun {
		a.cutShort = func(ctx context.Context) (*outcome, error) { return r.askToRerun(ctx, f, s, call) }
	}
	return r.act(ctx, f, s, a)
}

func (r *runner) askToRerun(ctx context.Context, f frame, s *spec.Step, call spec.Invocation) (*outcome, error) {
	field := event.Field{
		Text:    fmt.Sprintf("The command of step %s was cut short, and may have done some or all of its work: %s", f.Path, commandLine(call.Args)),
		Options: []event.Option{{Label: runAgain}}, Closed: true,
	}
	if s.Schema == nil { // or later steps would miss its output
		field.Options = append(field.Options, event.Option{Label: takeAsDone, Description: "Go on as if it had succeeded and printed nothing"})
	}
	switch reply, err := r.ask(ctx, f, event.RequestOpened{Kind: event.Question, Fields: []event.Field{field}}); {
	case err != nil:
		return nil, err
	case reply.Decision != event.Accept || len(reply.Answers[0]) == 0: // it stays cut short, for the next resume
		return nil, fmt.Errorf("the command of step %s was cut short, and was not to be run again; a resume asks anew", f.Path)
	case slices.Contains(reply.Answers[0], takeAsDone):
		o := succeeded()
		o.Dir = f.dir
		return &o, nil
	}
	return nil, nil
}

// commandLine returns arguments as a shell would take them, for rules and people.
func commandLine(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		var err error
		if words[i], err = syntax.Quote(arg, syntax.LangBash); err != nil {
			words[i] = strconv.Quote(arg)
		}
	}
	return strings.Join(words, " ")
}

// start starts a command, unless a deny rule is about it.
func (r *runner) start(call spec.Invocation, dir string, stderr io.Writer) (*proc.Process, error) {
	deny, err := policy.ParseRules(r.deny...)
	if err != nil {
		return nil, err
	}
	rules := policy.Policy{Permission: driver.Auto, Dir: r.dir, Deny: deny}
	if verdict, reason := rules.Decide(driver.Action{Tool: event.Tool{Kind: event.Shell, Command: commandLine(call.Args)}, Dir: dir}); verdict != policy.Allow {
		return nil, errors.New(reason)
	}
	if !fspath.IsFolder(dir) {
		return nil, fmt.Errorf("its directory %s does not exist", dir)
	}
	if strings.ContainsRune(strings.Join(slices.Concat(call.Args, call.Env), ""), 0) {
		return nil, errors.New("an argument or a variable has a NUL character, which no program can be given; pass that value in stdin")
	}
	program := call.Args[0]
	if !filepath.IsAbs(program) && filepath.Base(program) != program {
		program = filepath.Join(dir, program)
	}
	env := proc.Environ(r.env, []string{"PWD=" + dir}, call.Env)
	if program, err = proc.Find(program, env); err != nil {
		return nil, err
	}
	p, err := proc.Start(proc.Spec{Path: program, Args: call.Args[1:], Env: env, Dir: dir, Stderr: stderr, Lock: r.commandLock()})
	if errors.Is(err, syscall.E2BIG) {
		err = fmt.Errorf("the arguments or variables of %s are too long for the system; pass the long value in stdin", call.Args[0])
	}
	return p, err
}

func (r *runner) execute(ctx context.Context, s *spec.Step, call spec.Invocation, dir string) (outcome, error) {
	var stdout, stderr, both capture
	p, err := r.start(call, dir, io.MultiWriter(&stderr, &both))
	if err != nil {
		return refused(err), nil
	}
	var piping sync.WaitGroup
	piping.Go(func() {
		_, _ = io.WriteString(p, call.Stdin) // it need not read it
		_ = p.Close()
	})
	piping.Go(func() { _, _ = io.Copy(io.MultiWriter(&stdout, &both), p) })
	var stopped error
	select {
	case <-p.Done():
	case <-ctx.Done():
		if errors.Is(context.Cause(ctx), store.ErrLapsed) { // another node is about to take the flow
			p.Kill()
		}
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandGrace)
		defer cancel()
		stopped = errors.Join(ctx.Err(), p.Stop(grace))
	}
	err = p.Wait()
	piping.Wait()

	o := succeeded()
	o.Text, o.Stdout, o.Stderr, o.Exited = both.String(), stdout.String(), stderr.String(), true
	if exit, ok := errors.AsType[*driver.ExitError](err); ok {
		o.ExitCode, err = exit.Status, fmt.Errorf("%s exited with status %d", call.Args[0], exit.Status)
	}
	var misfit error
	if o.Output, misfit = s.Decode(o.Stdout); misfit != nil && stdout.dropped > 0 {
		misfit = fmt.Errorf("its stdout is over the limit of %d KiB; have it write a file instead", captureBytes>>10)
	}
	if err == nil {
		err = misfit
	}
	if err != nil {
		o.fail(event.CodeError, err.Error())
	}
	return o, stopped
}
