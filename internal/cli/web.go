package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/proc"
)

func (a *app) webCommand() *cobra.Command {
	var noOpen bool
	s := service{logLevel: "error"}
	s.announce = func(ctx context.Context, gate *access.Gate, ready rest.Ready) error {
		if intoJournal() {
			a.warn("The output goes to the systemd journal, so no link is printed. Get one with `reins tokens link " + ready.URL + "`.")
			return nil
		}
		if !noOpen {
			link, err := gate.Link(ctx, ready.URL, access.Caller{}, true)
			if err != nil {
				return err
			}
			a.openBrowser(link.URL)
		}
		return a.offerLinks(ctx, gate, ready)
	}
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Chat in the browser",
		Long: `Chat in the browser. This is reins serve, with a link that logs a browser in.
A link works once; press Enter for another. The browser stays logged in for 30
days, also over a restart.`,
		Example: "  reins web\n  reins web --scripted  # try it with no account",
		Args:    arguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s.anyPort = !cmd.Flags().Changed("listen")
			return a.serve(cmd.Context(), s)
		},
	}
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the link")
	a.serviceFlags(cmd, &s)
	return cmd
}

// offerLinks prints a link: alone for a program, and for a person again at each Enter.
func (a *app) offerLinks(ctx context.Context, gate *access.Gate, ready rest.Ready) error {
	show := func() error {
		link, err := gate.Link(ctx, ready.URL, access.Caller{}, false)
		if err != nil {
			return err
		}
		if a.Out.Terminal() {
			a.Out.Line(console.Plain("  "), console.Bold(link.URL))
			a.Out.Gap()
		} else {
			a.Out.Line(console.Plain(link.URL))
		}
		return a.Flush()
	}
	if !a.Out.Terminal() {
		return show()
	}
	if a.scripted {
		a.warnScripted("The agents are real")
	}
	a.Out.Line(console.Plain("Reins is running. This link logs a browser in, once:"))
	a.Out.Gap()
	if err := show(); err != nil {
		return err
	}
	if keyboard := a.Keyboard(); keyboard != nil {
		a.hint("Enter prints a new link, and Ctrl-C stops the server.")
		go atEachEnter(ctx, keyboard, show)
	}
	return nil
}

func atEachEnter(ctx context.Context, keyboard *console.Keyboard, do func() error) {
	readInBackground()
	for ctx.Err() == nil {
		// A read that is cancelled flushes the terminal, which stops a background job.
		switch _, err := keyboard.ReadLine(context.WithoutCancel(ctx)); {
		case errors.Is(err, io.EOF):
			return
		case err != nil: // the terminal is the shell's for now
			time.Sleep(time.Second)
		case do() != nil:
			return
		}
	}
}

// openBrowser does what it can, as the link is printed anyway.
func (a *app) openBrowser(link string) {
	opener := browserOpener()
	if opener == nil {
		return
	}
	cmd := exec.Command(opener[0], append(opener[1:], link)...)
	cmd.Env = proc.Environ(os.Environ(), withheld())
	proc.Detach(cmd) // a browser that this starts must outlive Ctrl-C
	if err := cmd.Start(); err != nil {
		a.warn("No browser could be opened (" + err.Error() + "); open the link yourself.")
		return
	}
	go func() { _ = cmd.Wait() }()
}

// browserOpener is nil where there is no screen.
func browserOpener() []string {
	switch {
	case os.Getenv("BROWSER") != "":
		return []string{os.Getenv("BROWSER")}
	case runtime.GOOS == "darwin":
		return []string{"open"}
	case runtime.GOOS == "windows", os.Getenv("WSL_DISTRO_NAME") != "":
		return []string{"rundll32.exe", "url.dll,FileProtocolHandler"}
	case os.Getenv("DISPLAY") != "", os.Getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open"}
	}
	return nil
}
