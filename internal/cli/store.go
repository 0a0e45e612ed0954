package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
	"github.com/reins/reins/internal/period"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/upkeep"
)

func (a *app) storeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "store", Short: "Back up, prune, or copy the store into PostgreSQL"}
	cmd.AddCommand(a.backupCommand(), a.pruneCommand(), a.copyCommand())
	return cmd
}

func (a *app) copyCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "copy",
		Short: "Copy this home's own store into the database",
		Long: `Copy this home's own store into the database that --database, REINS_DATABASE or
config.toml names. All of it arrives, checked, or none does, and the home's own
store stays as it is. Another copy adds only what is new.`,
		Example: "  reins store copy --database postgres://reins@db.internal/reins",
		Args:    arguments,
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, _ []string) error {
			if !backstage.Of(rt).Store.Shared() {
				return usagef("there is no database to copy into; name one with --database postgres://USER@HOST/NAME")
			}
			own := backstage.UpkeepOf(rt).OwnStore
			if _, err := os.Stat(own); errors.Is(err, fs.ErrNotExist) {
				return usagef("there is no %s to copy; set REINS_HOME to the home that has your sessions", own)
			}
			copied, err := upkeep.Copy(ctx, rt)
			if err != nil {
				return err
			}
			if format == formatJSON {
				return a.printJSON(copied)
			}
			a.showCopied(copied)
			return nil
		}),
	}
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

func (a *app) showCopied(copied store.Copied) {
	var rows int64
	for _, n := range copied.Rows {
		rows += n
	}
	text := fmt.Sprintf("Copied and checked %s: %s, of %s in all.", console.Count(copied.Sessions, "session"),
		console.Count(int(copied.Rows["events"]), "event"), console.Count(int(rows), "row"))
	if rows == 0 {
		text = "There is nothing new to copy."
	}
	if copied.Before > 0 {
		text += fmt.Sprintf(" An earlier copy took %s.", console.Count(copied.Before, "session"))
	}
	a.Out.Line(console.Plain(text))
	a.hint("Set `database` in config.toml, or REINS_DATABASE, so that every command uses it. Keep this home: it has the sessions' files.")
}

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup PATH",
		Short: "Write a consistent copy of the store, even while it is in use",
		Long: `Write the store, as it is at one moment, to a new file that only you can read.
In a folder, the file is named by the time. It is a SQLite database or, from
PostgreSQL, an archive for pg_restore; that takes pg_dump.

It has the sessions, logs, attachments, schedules, usage and tokens. It does not
have config, workspaces, worktrees, checkpoints, comparisons, the harnesses' own
sessions and logins or, with SQLite, the journals of unfinished flows.`,
		Example:           "  reins store backup ~/backups/",
		Args:              arguments,
		ValidArgsFunction: completeFiles,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			path := args[0]
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				extension := ".db"
				if st.Shared() {
					extension = ".dump"
				}
				path = filepath.Join(path, time.Now().UTC().Format("reins-20060102T150405Z")+extension)
			} else if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() || path == "" {
				return usagef("there is no folder for %q; make it first", path)
			}
			if err := st.Backup(ctx, path); errors.Is(err, fs.ErrExist) {
				return usagef("%s exists, and a backup replaces nothing; name a new file, or a folder", path)
			} else if err != nil {
				return fmt.Errorf("no backup was made: %w", err)
			}
			a.Out.Line(console.Plain(path))
			a.hint("That is the store alone, without config, worktrees, checkpoints or the harnesses' own sessions.")
			return nil
		}),
	}
}

func (a *app) pruneCommand() *cobra.Command {
	var p upkeep.Pruning
	var age, format string
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete old sessions and leftovers, and give the space back",
		Long: `Remove what dead processes and deleted sessions have left in this home, and give
the store's free space back. With --older-than, also delete the sessions and ended
flows that have not been used for that long. One that a process holds, that has
unmerged work or whose flow is unfinished is kept, and so are the figures of usage.`,
		Example: "  reins store prune --older-than 90d --dry-run\n  reins store prune --older-than 2026-01-01",
		Args:    arguments,
	}
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if !cmd.Flags().Changed("older-than") {
			return nil
		}
		if p.Before, err = ageLimit(age, time.Now()); err != nil {
			return fmt.Errorf("--older-than cannot be %q; %w", age, err)
		}
		return nil
	}
	cmd.RunE = a.withRuntime(func(ctx context.Context, rt *reins.Runtime, _ []string) error {
		if !p.Before.IsZero() && a.forgotDatabase(rt) {
			return usagef("%s, where its sessions may have gone on, with the same files and worktrees; name that, "+
				"or pass --database none to prune the home's own store", usedDatabase)
		}
		done, err := upkeep.Prune(ctx, rt, p)
		if format == formatJSON {
			return cmp.Or(err, a.printJSON(done))
		}
		a.showPruned(done, p.DryRun, err == nil)
		return err
	})
	cmd.Flags().StringVar(&age, "older-than", "", "delete the sessions unused for this `age`, such as 90d, or since a date")
	cmd.Flags().BoolVar(&p.DryRun, "dry-run", false, "only say what would go")
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

// ageLimit reads an age or a date. Unlike a report's, its days are whole: 1d spares yesterday evening.
func ageLimit(text string, now time.Time) (time.Time, error) {
	limit, err := period.Since(text, now)
	switch {
	case err != nil || limit.IsZero():
		return limit, errors.New("use an age such as 90d, 12w or 36h, or a date such as 2026-01-31")
	case regexp.MustCompile(`^\s*[\d.]+[mM]\s*$`).MatchString(text):
		return limit, errors.New("that would be minutes, not months; use days, such as 180d, or hours, such as 0.5h")
	case limit.After(now):
		return limit, errors.New("that is in the future, and would take every session")
	case strings.ContainsAny(text, "dDwW") && strings.ContainsAny(text, "0123456789"):
		return limit.AddDate(0, 0, -1), nil
	}
	return limit, nil
}

func (a *app) showPruned(done upkeep.Pruned, dryRun, complete bool) {
	verb := "Deleted"
	if dryRun {
		verb = "Would delete"
		var rows [][]console.Span
		for _, s := range done.Deleted {
			rows = append(rows, []console.Span{console.Bold(cmp.Or(s.Name, s.ID)), console.Plain(ago(time.Since(s.Updated))), console.Plain(s.Title)})
		}
		if len(rows) > 0 {
			a.Out.Table([]string{"SESSION", "USED", "FIRST PROMPT"}, rows)
		}
		for _, path := range done.Leftovers {
			a.Out.Line(console.Plain(path))
		}
	}
	for _, s := range done.Kept {
		a.warn(cmp.Or(s.Name, s.ID) + " is kept: " + s.Why)
	}
	a.Out.Line(console.Plain(fmt.Sprintf("%s %s and %s.", verb, console.Count(len(done.Deleted), "session"), console.Count(len(done.Leftovers), "leftover"))))
	switch {
	case dryRun || !complete:
	case done.Shrunk:
		a.Out.Line(console.Plain(fmt.Sprintf("The store went from %s to %s.", render.Size(done.BytesBefore), render.Size(done.BytesAfter))))
	default:
		a.Out.Line(console.Plain(fmt.Sprintf("The store takes %s.", render.Size(done.BytesAfter))))
		a.hint("Others are using it, so its free space is left for new sessions. Prune when they have stopped to give that back.")
	}
}
