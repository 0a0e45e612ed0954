package cli

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/proc"
)

// A keeper is this program, run again in the background for a run that must
// outlive the command. It reads an errand on stdin, where no other user can see
// the prompt or the database's password, and writes a receipt to stdout.
const keeperName = "keeper"

type errand struct {
	Database string
	Session  string
	Prompt   reins.Prompt
	// Steers names the run that the prompt's text is for, if any.
	Steers string
	Keep   time.Duration
	// Flow, if set, is the errand instead.
	Flow *flowOrder
	// Tied cancels the run when stdin closes, as it does if the command dies.
	Tied bool
}

type receipt struct {
	// Run is empty if the text joined the run that it steers. For a flow it is the flow's id.
	Run   string
	Error string
	Code  int
}

// delegate starts a keeper, and returns the id of its run. Release cuts the tie.
func (a *app) delegate(ctx context.Context, e errand) (run string, release func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	cmd := exec.Command(self, keeperName, fmt.Sprint("--scripted=", a.scripted))
	proc.Detach(cmd)
	tie, err := cmd.StdinPipe()
	if err != nil {
		return "", nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return "", nil, err
	}
	if err := cmd.Start(); err != nil {
		return "", nil, fmt.Errorf("starting the background process: %w", err)
	}
	defer replies.Close()
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()

	var r receipt
	e.Database = a.database
	if err = gob.NewEncoder(tie).Encode(e); err == nil {
		err = gob.NewDecoder(replies).Decode(&r)
	}
	if err != nil {
		_ = cmd.Process.Kill()
		return "", nil, fmt.Errorf("the background process ended early (%w); try without --detach and --keep", cmd.Wait())
	}
	if r.Error != "" {
		_ = cmd.Wait()
		return "", nil, &exitError{r.Code, r.Error}
	}
	return r.Run, func() { _ = tie.Close() }, nil
}

func (a *app) keeperCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:    keeperName,
		Hidden: true,
		Args:   arguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.parsed = true
			var e errand
			if err := gob.NewDecoder(os.Stdin).Decode(&e); err != nil {
				return usagef("reins starts this command itself; use `reins run --detach`")
			}
			a.database = e.Database
			// If the command has died, nobody needs the receipt, and the tie is cut.
			send := func(r receipt) { _ = gob.NewEncoder(os.Stdout).Encode(r) }
			err := a.open(cmd.Context(), func(rt *reins.Runtime) error { return e.do(cmd.Context(), rt, send) })
			if err != nil {
				send(receipt{Error: err.Error(), Code: exitCode(err)})
			}
			return err
		},
	}
	a.scriptedFlag(cmd)
	return cmd
}

func (e errand) do(ctx context.Context, rt *reins.Runtime, send func(receipt)) error {
	if e.Flow != nil {
		return e.Flow.keep(ctx, rt, send)
	}
	s, err := rt.Session(ctx, e.Session)
	if err != nil {
		return err
	}
	var run *reins.Run
	if e.Steers != "" {
		run, err = s.Run(e.Steers).Steer(ctx, e.Prompt)
	} else {
		run, err = s.Submit(ctx, e.Prompt)
	}
	if err != nil {
		return err
	}
	if run == nil {
		send(receipt{})
		return nil
	}
	send(receipt{Run: run.ID()})
	if e.Tied {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			_ = run.Cancel(ctx) // which does nothing once it has ended
		}()
	}
	_, _ = run.Result(ctx) // the log has the outcome
	return s.Keep(ctx, e.Keep)
}
