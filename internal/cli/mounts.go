package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/mcpimport"
	"github.com/reins/reins/internal/mount"
	"github.com/reins/reins/internal/proc"
)

func loadConfig() (dirs config.Dirs, file *config.File, err error) {
	if dirs, err = config.Locate("", nil); err == nil {
		file, err = config.Load(dirs.Config)
	}
	if err != nil {
		return dirs, nil, usagef("%v", err)
	}
	return dirs, file, nil
}

func (a *app) mcpImportCommand() *cobra.Command {
	var dryRun bool
	var format string
	cmd := &cobra.Command{
		Use:   "import [HARNESS...]",
		Short: "Copy your agents' MCP servers into config.toml, for all of them",
		Long: `Copy the MCP servers of your agents' own settings to the end of config.toml, so
that every harness has them. Their settings stay as they are, and a project's
servers are never copied. Running it again adds only what is new.`,
		Example:           "  reins mcp import --dry-run\n  reins mcp import claude codex",
		ValidArgsFunction: a.completeHarnesses,
		RunE: a.withRuntime(func(_ context.Context, rt *reins.Runtime, names []string) error {
			for _, name := range names {
				if err := rt.Check(reins.Prompt{Text: "?", Settings: reins.Settings{Harness: name}}); err != nil {
					return err
				}
			}
			if len(names) == 0 {
				names = rt.Harnesses()
			}
			return a.importServers(names, dryRun, format)
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would be copied, and change nothing")
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

func (a *app) importServers(names []string, dryRun bool, format string) error {
	dirs, file, err := loadConfig()
	if err != nil {
		return err
	}
	sources, err := mcpimport.Read(harness.All(), file, os.Environ(), names)
	if err != nil {
		return err
	}
	outcomes, err := mcpimport.Import(dirs, sources, dryRun)
	if err != nil {
		return err
	}
	counts := map[mcpimport.Status]int{}
	for _, o := range outcomes {
		if counts[o.Status]++; format == formatText {
			a.Out.Line(importLine(o, dryRun)...)
		}
	}
	switch added := console.Count(counts[mcpimport.Added], "server"); {
	case format == formatJSON:
		if err := a.printJSON(outcomes); err != nil {
			return err
		}
	case len(outcomes) == 0:
		a.hint("Found no MCP servers in the settings of " + oneOf(names) + ".")
	case counts[mcpimport.Added] == 0:
		a.tell("There is nothing to add to %s.", file.Path)
	case dryRun:
		a.tell("Would add %s to %s.", added, file.Path)
	default:
		a.tell("Added %s to %s, with any secrets in their settings.", added, file.Path)
		a.hint("Try them: reins mcp list")
	}
	if counts[mcpimport.Unread] > 0 {
		return &exitError{code: exitFailed}
	}
	return nil
}

func importLine(o mcpimport.Outcome, dryRun bool) []console.Span {
	subject := console.Bold(console.OneLine(o.Name + " from " + o.Harness))
	as := ""
	if o.As != o.Name {
		as = " as " + console.OneLine(o.As)
	}
	switch {
	case o.Status == mcpimport.Unread:
		return []console.Span{console.Red("✗ "), console.Bold(o.Harness), console.Plain(": " + console.OneLine(o.Reason))}
	case o.Status == mcpimport.Skipped:
		return []console.Span{console.Yellow("- "), subject, console.Plain(": skipped: " + console.OneLine(o.Reason))}
	case o.Status == mcpimport.Present:
		return []console.Span{console.Dim("= "), subject, console.Dim(": already there" + as)}
	case dryRun:
		return []console.Span{console.Green("+ "), subject, console.Plain(": would be added" + as)}
	}
	return []console.Span{console.Green("+ "), subject, console.Plain(": added" + as)}
}

// A mounted is what one server of config.toml offers.
type mounted struct {
	Name  string   `json:"name"`
	Tools []string `json:"tools"`
	// ReadOnly counts the tools that run unasked.
	ReadOnly int    `json:"readonly"`
	Error    string `json:"error,omitzero"`
}

func (a *app) mcpListCommand() *cobra.Command {
	var dir, format string
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "Connect to the MCP servers of config.toml, and count their tools",
		Long:    "Connect to the MCP servers of config.toml, and count their tools. Exits with 1\nif one does not start.",
		Example: "  reins mcp list\n  reins mcp list --format json   # with each tool's name",
		Args:    arguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.parsed = true
			_, file, err := loadConfig()
			if err != nil {
				return err
			}
			if dir, err = workspace(dir); err != nil {
				return err
			}
			servers, err := survey(cmd.Context(), file, dir)
			if err != nil {
				return err
			}
			return a.listMounted(servers, format)
		},
	}
	cmd.Flags().StringVarP(&dir, "dir", "C", "", "the `folder` to start them in, instead of this one")
	formatFlag(cmd, &format, formatText, formatJSON)
	completeFlag(cmd, "dir", completeFolders)
	return cmd
}

// survey starts every server at once, and stops them once each has listed its tools or failed.
func survey(ctx context.Context, file *config.File, dir string) (all []mounted, err error) {
	servers := map[string]*mount.Server{}
	for name, def := range file.MCP {
		servers[name] = mount.Start(name, def, mount.Options{Dir: dir, Env: proc.Environ(os.Environ(), file.TokenVariables()), Start: file.Limits.Start})
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), file.Limits.Grace)
		defer cancel()
		for _, s := range servers {
			_ = s.Close(ctx) // which ends it by force if need be
		}
	}()
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		select {
		case <-servers[name].Ready():
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		m, listing := mounted{Name: name}, servers[name].Listing()
		if listing.Err != nil {
			m.Error = listing.Err.Error()
		}
		for _, t := range listing.Tools {
			if m.Tools = append(m.Tools, t.Name); t.ReadOnly {
				m.ReadOnly++
			}
		}
		all = append(all, m)
	}
	return all, nil
}

func (a *app) listMounted(servers []mounted, format string) error {
	failed := slices.DeleteFunc(slices.Clone(servers), func(m mounted) bool { return m.Error == "" })
	switch {
	case format == formatJSON:
		if err := a.printJSON(servers); err != nil {
			return err
		}
	case len(servers) == 0:
		a.hint("config.toml has no MCP servers. Copy those of your agents: reins mcp import")
	default:
		var rows [][]console.Span
		for _, m := range servers {
			row := []console.Span{console.Bold(m.Name), console.Red("failed")}
			if m.Error == "" {
				row = append(row[:1], console.Green("ready"), console.Plain(fmt.Sprint(len(m.Tools))), console.Plain(fmt.Sprint(m.ReadOnly)))
			}
			rows = append(rows, row)
		}
		a.Out.Table([]string{"SERVER", "STATE", "TOOLS", "READ-ONLY"}, rows)
		for _, m := range failed {
			a.Out.Gap()
			a.Out.Line(console.Bold(console.OneLine(m.Name)+": "), console.Plain(m.Error))
		}
	}
	if len(failed) > 0 {
		return &exitError{code: exitFailed}
	}
	return nil
}
