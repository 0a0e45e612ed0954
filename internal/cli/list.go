package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
)

// listing makes cmd list the sessions whose messages hold its arguments.
func (a *app) listing(cmd *cobra.Command) *cobra.Command {
	var dir, format string
	var limit uint
	cmd.Args, cmd.ValidArgsFunction = arguments, cobra.NoFileCompletions
	cmd.RunE = a.withRuntime(func(ctx context.Context, rt *reins.Runtime, words []string) error {
		query := reins.SessionQuery{Dir: dir, Search: strings.Join(words, " "), Limit: int(min(limit, math.MaxInt32-1))}
		if limit > 0 {
			query.Limit++ // to learn whether there are more
		}
		infos, err := rt.Sessions(ctx, query)
		if limit > 0 && uint(len(infos)) > limit {
			infos = infos[:limit]
			if !cmd.Flags().Changed("limit") {
				defer a.hint("There are older ones. To list them all, add --limit 0.")
			}
		}
		switch {
		case err != nil:
			return err
		case format == formatJSON:
			return a.printJSON(infos)
		case len(infos) > 0:
			a.listSessions(infos)
		case dir != "" || len(words) > 0:
			a.hint("No session matches.")
		default:
			a.hint(`There are no sessions yet. Start one: reins run "explain this project"`)
		}
		return nil
	})
	cmd.Flags().StringVarP(&dir, "dir", "C", "", "only those that work in this `folder`")
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "at most this `number` of them; 0 for all")
	formatFlag(cmd, &format, formatText, formatJSON)
	completeFlag(cmd, "dir", completeFolders)
	return cmd
}

func (a *app) listSessions(infos []reins.SessionInfo) {
	var rows [][]console.Span
	for _, info := range infos {
		state := console.Dim(string(info.State))
		if info.State != reins.SessionIdle {
			state = console.Yellow(string(info.State))
		}
		rows = append(rows, []console.Span{
			console.Bold(cmp.Or(info.Name, info.ID)), state, console.Plain(info.Settings.Harness),
			console.Plain(ago(time.Since(info.Updated))), console.Plain(filepath.Base(info.Dir)), console.Plain(info.Title),
		})
	}
	header := []string{"SESSION", "STATE", "HARNESS", "USED", "FOLDER", "FIRST PROMPT"}
	if slices.ContainsFunc(infos, func(info reins.SessionInfo) bool { return info.Node != "" }) {
		header = slices.Insert(header, 2, "NODE")
		for i, info := range infos {
			rows[i] = slices.Insert(rows[i], 2, console.Plain(cmp.Or(info.Node, "-")))
		}
	}
	a.Out.Table(header, rows)
}

func ago(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	}
	return fmt.Sprintf("%dd ago", d/day)
}
