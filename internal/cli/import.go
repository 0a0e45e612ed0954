package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
)

// importFlags are the flags of `reins import`.
type importFlags struct {
	reins.ImportOptions
	format string
	latest bool
	limit  uint
}

func (a *app) importCommand() *cobra.Command {
	var f importFlags
	cmd := &cobra.Command{
		Use:   "import [ID|FILE]",
		Short: "Bring in a conversation from an agent's own CLI, or from an export",
		Long: `List the sessions that the agents' own CLIs keep for this folder, or bring one in
with its tool calls and print its id here. Their files are only read. Importing
again adds only what is new.

ID may be cut short, or given as HARNESS:ID. FILE is the JSON of reins sessions
export, or - for stdin. It brings the conversation, and none of its permissions.`,
		Example: `  reins import                          # list them; on a terminal, pick one
  reins import 0198c2f4 --name fix
  reins import --latest --harness claude
  reins import fix.json --dir ~/src/app # an export from another machine`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 0 && f.latest:
				return errors.New("--latest and the argument both choose what to import; keep one")
			case len(args) > 0 && args[0] == "":
				return errors.New("the argument is empty; give an id or a file, or leave it out")
			}
			return arguments(cmd, args)
		},
		ValidArgsFunction: completeFiles,
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
			if len(args) > 0 {
				return a.importNamed(ctx, rt, f, args[0])
			} else if f.latest {
				return a.bringIn(ctx, rt, f)
			}
			return a.listImportable(ctx, rt, f)
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.Harness, "harness", "H", "", "look only in the agent of this `name`")
	flags.StringVarP(&f.Dir, "dir", "C", "", "the workspace's `folder`, instead of this one")
	flags.BoolVar(&f.latest, "latest", false, "bring in the one that was used last")
	flags.StringVar(&f.Name, "name", "", "give the session this `name`")
	flags.UintVarP(&f.limit, "limit", "n", 0, "list at most this `number` of them")
	formatFlag(cmd, &f.format, formatText, formatJSON)
	a.scriptedFlag(cmd)
	completeFlag(cmd, "harness", a.completeHarnesses)
	completeFlag(cmd, "dir", completeFolders)
	return cmd
}

// importNamed imports the file that word names, or else the native session.
func (a *app) importNamed(ctx context.Context, rt *reins.Runtime, f importFlags, word string) error {
	harness, id, qualified := strings.Cut(word, ":")
	info, err := os.Stat(word)
	switch {
	case word == "-":
		f.Export = os.Stdin
	case f.Harness != "" && err != nil:
		f.ID = strings.TrimPrefix(word, f.Harness+":")
	case qualified && id != "" && slices.Contains(rt.Harnesses(), harness):
		f.Harness, f.ID = harness, id
	case err == nil && !info.IsDir():
		file, err := os.Open(word)
		if err != nil {
			return usagef("%v; name a file that you can read", err)
		}
		defer file.Close()
		f.Export = file
	case slices.Contains(rt.Harnesses(), word):
		f.Harness = word
		return a.listImportable(ctx, rt, f)
	case err == nil:
		return usagef("%s is a folder; to list its sessions: reins import --dir %s", word, console.Quote(word))
	case filepath.Base(word) != word || strings.EqualFold(filepath.Ext(word), ".json"):
		return usagef("%v; name a file that you can read", err)
	default:
		f.ID = word
	}
	return a.bringIn(ctx, rt, f)
}

func (a *app) bringIn(ctx context.Context, rt *reins.Runtime, f importFlags) error {
	done, s, err := a.importSession(ctx, rt, f.ImportOptions)
	if err != nil {
		return err
	}
	if f.format == formatJSON {
		return a.printJSON(struct {
			reins.SessionInfo
			New     bool     `json:"new"`
			Runs    int      `json:"runs"`
			Notices []string `json:"notices,omitzero"`
		}{s.info, done.New, done.Runs, done.Notices})
	}
	a.Out.Line(console.Plain(s.ID()))
	a.tell("%s", importSummary(done, s))
	a.hint(a.continueHint(s))
	return nil
}

// importSession imports, and passes the notices on.
func (a *app) importSession(ctx context.Context, rt *reins.Runtime, opts reins.ImportOptions) (reins.Imported, *session, error) {
	done, err := rt.Import(ctx, opts)
	if err != nil {
		return done, nil, explainName(err, opts.Name)
	}
	for _, notice := range done.Notices {
		a.warn(notice)
	}
	s, err := describe(ctx, rt, done.Session)
	return done, s, err
}

func importSummary(done reins.Imported, s *session) string {
	switch title := "“" + console.OneLine(s.info.Title) + "”"; {
	case done.New:
		return fmt.Sprintf("Imported %s of %s.", console.Count(done.Runs, "turn"), title)
	case done.Runs > 0:
		return fmt.Sprintf("Added %s to %s.", console.Count(done.Runs, "new turn"), title)
	default:
		return fmt.Sprintf("Reins has all of %s already.", title)
	}
}

// screenful is how many are offered for picking, unless --limit says otherwise.
const screenful = 20

func (a *app) listImportable(ctx context.Context, rt *reins.Runtime, f importFlags) error {
	list, err := rt.Importable(ctx, f.Harness, f.Dir)
	if err != nil {
		if f.Harness != "" || errors.Is(err, reins.ErrInvalid) || ctx.Err() != nil {
			return err
		}
		a.warn(err.Error())
	}
	var keyboard *console.Keyboard
	if f.format == formatText && a.canChat() {
		keyboard, f.limit = a.Keyboard(), cmp.Or(f.limit, screenful)
	}
	total := len(list)
	if f.limit > 0 {
		list = list[:min(uint(total), f.limit)]
	}
	switch {
	case f.format == formatJSON:
		return a.printJSON(list)
	case total == 0:
		a.hint("No agent's own CLI has a session in this folder. Look in another with --dir.")
		return nil
	}
	a.tableImportable(list, keyboard != nil)
	if total > len(list) {
		a.hint(fmt.Sprintf("There are %d more; see them with --limit %d.", total-len(list), total))
	}
	if keyboard == nil {
		a.hint("Bring one in: reins import ID")
		return nil
	}
	picked := person{keyboard, a.Err}.pick(ctx, len(list))
	if picked < 0 {
		return ctx.Err()
	}
	f.Harness, f.ID = list[picked].Harness, list[picked].ID
	return a.bringIn(ctx, rt, f)
}

func (a *app) tableImportable(list []reins.Importable, numbered bool) {
	header := []string{"ID", "HARNESS", "USED", "IN REINS", "TITLE"}
	if numbered {
		header[0] = "#"
	}
	rows := make([][]console.Span, len(list))
	for i, n := range list {
		key, used, in := n.ID, "-", console.Dim("-")
		if numbered {
			key = strconv.Itoa(i + 1)
		}
		if !n.Updated.IsZero() {
			used = ago(time.Since(n.Updated))
		}
		if n.Session != "" {
			in = console.Green(cmp.Or(n.Name, n.Session))
		}
		rows[i] = []console.Span{console.Bold(key), console.Plain(n.Harness), console.Plain(used), in, console.Plain(n.Title)}
	}
	a.Out.Table(header, rows)
}

// pick returns the index of one of n numbered rows, or -1 if the person wants none.
func (p person) pick(ctx context.Context, n int) int {
	number := 0
	prompt := []console.Span{console.Yellow("Import which? "), console.Dim(fmt.Sprintf("1 to %d · Enter for none", n)), console.Plain(" › ")}
	err := p.ask(ctx, prompt, func(line string) bool {
		number, _ = strconv.Atoi(line)
		return line == "" || 1 <= number && number <= n
	})
	if err != nil { // Ctrl-D
		return -1
	}
	return number - 1
}
