package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
	"github.com/reins/reins/internal/delegate"
)

// delegatedVariable is set for all that `reins mcp` starts, so that it knows itself among them.
const delegatedVariable = "REINS_DELEGATED"

func (a *app) mcpCommand() *cobra.Command {
	var opts delegate.Options
	var onRequest string
	patience := duration(50 * time.Second) // many clients give up on a call after a minute
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Import or list MCP servers, or serve delegation to an outside agent",
		Long: `With no command, this is an MCP server on stdio, for an agent to start. It lets
an agent that runs outside Reins hand work to any harness.

The flags fix what that work may do; the calling model can only lower them.
Approvals, questions and plans go to you through the agent, if it has MCP
elicitation. Otherwise they are denied, or wait with --on-request wait.`,
		Example: `  claude mcp add --scope user reins -- reins mcp --allow edit
  codex mcp add reins -- reins mcp --permission readonly
  reins mcp import   # give every harness the MCP servers of each
  reins mcp list`,
		Args: arguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.parsed = true; term.IsTerminal(int(os.Stdin.Fd())) {
				return cmd.Help()
			}
			opts.Patience, opts.Elicit, opts.Wait = time.Duration(patience), onRequest != onRequestDeny, onRequest == onRequestWait
			return a.serveDelegation(cmd.Context(), opts)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&opts.Settings.Harness, "harness", "H", "", "the agent's `name`, for a task that names none")
	flags.StringVarP(&opts.Dir, "dir", "C", "", "the `folder` to work in, instead of this one")
	rightsFlags(cmd, &opts.Settings, &onRequest)
	flags.Var(&patience, "patience", "return from a call after this long, to be waited on again; 0 is never")
	a.scriptedFlag(cmd)
	completeFlag(cmd, "harness", a.completeHarnesses)
	completeFlag(cmd, "dir", completeFolders)
	cmd.AddCommand(a.mcpImportCommand(), a.mcpListCommand())
	return cmd
}

func (a *app) serveDelegation(ctx context.Context, opts delegate.Options) error {
	if os.Getenv(delegatedVariable) != "" {
		return delegate.ServeNothing(ctx, &mcp.StdioTransport{})
	}
	if err := os.Setenv(delegatedVariable, "1"); err != nil {
		return err
	}
	dirs, file, err := loadConfig()
	if err != nil {
		return err
	}
	if opts.Dir, err = workspace(opts.Dir); err != nil {
		return err
	}
	opts.AtOnce, opts.Locks = file.Subagents.AtOnce, filepath.Join(dirs.Data, "delegated")
	opts.Describe = func(r event.RequestOpened) string { return plainRequest(opts.Dir, r) }
	opts.Cast = func(ctx context.Context, name string) (string, error) { return a.castHarness(ctx, name, nil) }
	if a.scripted {
		opts.Harnesses = scriptableNames()
	}
	a.limits.Idle = time.Second // a client may start any number of subagents, and few again
	return a.open(ctx, func(rt *reins.Runtime) error {
		if err := rt.Check(reins.Prompt{Text: "?", Settings: opts.Settings}); err != nil {
			return err
		}
		return delegate.Serve(ctx, rt, &mcp.StdioTransport{}, opts)
	})
}

// plainRequest returns a request as a terminal would show it.
func plainRequest(dir string, r event.RequestOpened) string {
	var text strings.Builder
	page := console.New(console.Device{Writer: &text}, console.Device{Writer: &text}, true)
	transcript := render.Transcript{Answers: page.Err, Activity: page.Err, Dir: dir}
	transcript.Request(r)
	return strings.TrimSpace(text.String())
}

// workspace returns the real path of a folder, or of this one.
func workspace(dir string) (string, error) {
	path, err := filepath.Abs(dir)
	if info, _ := os.Stat(path); err != nil || info == nil || !info.IsDir() {
		return "", usagef("%s is not a folder", path)
	}
	return filepath.EvalSymlinks(path)
}
