package cli

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/store"
)

func (a *app) tokensCommand() *cobra.Command {
	var format string
	list := a.withStore(func(ctx context.Context, st *store.Store, _ []string) error { return a.listTokens(ctx, st, format) })
	cmd := &cobra.Command{
		Use:   "tokens",
		Short: "Create, list and revoke the tokens of servers",
		Long: `Create, list and revoke named tokens. One works at once on every server of this
home or database. A full one can run commands as the server's user; a read-only
one can read all sessions, and change nothing.`,
		Example: "  reins tokens create ci\n  reins tokens create dashboard --read-only\n  reins tokens revoke ci",
		Args:    arguments,
		RunE:    list,
	}
	listCmd := &cobra.Command{Use: "list", Short: "List the tokens, without their secrets", Args: arguments, RunE: list}
	formatFlag(cmd, &format, formatText, formatJSON)
	formatFlag(listCmd, &format, formatText, formatJSON)
	cmd.AddCommand(a.createTokenCommand(), listCmd, &cobra.Command{
		Use:   "revoke NAME",
		Short: "End a token, with its open streams and the logins made from it",
		Args:  arguments,
		RunE:  a.withStore(a.revokeToken),
	}, a.linkCommand(), &cobra.Command{
		Use:   "logout",
		Short: "End the logins of all browsers",
		Args:  arguments,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, _ []string) error {
			ended, err := st.RemoveLogins(ctx)
			if err == nil {
				a.hint("Ended " + console.Count(int(ended), "login") + ".")
			}
			return err
		}),
	})
	return cmd
}

// withStore is [app.withRuntime] for work on the store itself.
func (a *app) withStore(work func(ctx context.Context, st *store.Store, args []string) error) runE {
	return a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
		if a.forgotDatabase(rt) {
			a.warn("This is for the home's own store, but " + usedDatabase + ". If your servers use that, name it with --database, and do this again.")
		}
		return work(ctx, backstage.Of(rt).Store, args)
	})
}

func (a *app) createTokenCommand() *cobra.Command {
	var readOnly bool
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Make a token, and print it this once",
		Args:  arguments,
		RunE: a.withStore(func(ctx context.Context, st *store.Store, args []string) error {
			return a.createToken(ctx, st, args[0], readOnly)
		}),
	}
	cmd.Flags().BoolVar(&readOnly, "read-only", false, "let it read sessions, but not change or start anything")
	return cmd
}

func (a *app) createToken(ctx context.Context, st *store.Store, name string, readOnly bool) error {
	// It goes into logs and headers.
	if !regexp.MustCompile(`^[A-Za-z0-9][\w.@-]{0,63}$`).MatchString(name) || access.IsNamed(name) {
		return usagef("a token's name has up to 64 of A-Z, a-z, 0-9 and . _ @ -, starts with a letter or a digit, and is not itself a token; try ci or ada@laptop")
	}
	if intoJournal() {
		return errIntoJournal()
	}
	secret, err := access.CreateToken(ctx, st, name, readOnly)
	if errors.Is(err, store.ErrNameTaken) {
		return usagef("there is a token %q already; choose another name, or run `reins tokens revoke %[1]s` first", name)
	} else if err != nil {
		return err
	}
	a.Out.Line(console.Plain(secret))
	a.hint("It is shown only this once. Send it as `Authorization: Bearer TOKEN`.")
	return nil
}

func errIntoJournal() error {
	return usagef("stdout is the systemd journal, which would keep the secret; run this in a terminal, or send its output to a file")
}

func (a *app) listTokens(ctx context.Context, st *store.Store, format string) error {
	tokens, err := st.Tokens(ctx)
	switch {
	case err != nil:
		return err
	case format == formatJSON:
		return a.printJSON(tokens)
	case len(tokens) == 0:
		a.hint("There are no named tokens. Make one: reins tokens create NAME")
		return nil
	}
	var rows [][]console.Span
	for _, t := range tokens {
		rights, used := "full", "never"
		if t.ReadOnly {
			rights = "read-only"
		}
		if !t.Used.IsZero() {
			used = ago(time.Since(t.Used))
		}
		rows = append(rows, []console.Span{console.Bold(t.Name), console.Plain(rights), console.Plain(ago(time.Since(t.Created))), console.Plain(used)})
	}
	a.Out.Table([]string{"TOKEN", "RIGHTS", "CREATED", "USED"}, rows)
	return nil
}

func (a *app) revokeToken(ctx context.Context, st *store.Store, args []string) error {
	t, err := findToken(ctx, st, args[0])
	if err != nil {
		return err
	}
	if err := st.RemoveToken(ctx, t.Hash); err != nil {
		return err
	}
	a.hint("Revoked " + t.Name + ". The runs and schedules that it started go on.")
	return nil
}

func findToken(ctx context.Context, st *store.Store, name string) (store.Token, error) {
	if access.IsNamed(name) {
		return store.Token{}, usagef("give the token's name, not its secret; `reins tokens` lists them")
	}
	tokens, err := st.Tokens(ctx)
	if err != nil {
		return store.Token{}, err
	}
	var names []string
	for _, t := range tokens {
		if t.Name == name {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return store.Token{}, usagef("there is no token %q%s", name, suggest(name, names, "`reins tokens` lists them"))
}
