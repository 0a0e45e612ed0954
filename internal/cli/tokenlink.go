package cli

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/store"
)

func (a *app) linkCommand() *cobra.Command {
	var as string
	var ask bool
	cmd := &cobra.Command{
		Use:   "link [URL]",
		Short: "Print a link that logs a browser in to a running server",
		Long: `Print a link that logs one browser in to the server at URL, which by default is
http://` + defaultAddress + `. The link goes into the store, so the server must use this
home or database. From anywhere else, --ask gets it from the server with REINS_TOKEN.`,
		Example: `  reins tokens link
  reins tokens link https://reins.example.com --as dashboard
  REINS_TOKEN=… reins tokens link https://reins.example.com --ask`,
		Args: arguments,
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.parsed = true
		base, err := access.ParseURL(append(args, "http://"+defaultAddress)[0])
		switch {
		case err != nil:
			return usagef("%v", err)
		case intoJournal():
			return errIntoJournal()
		case ask && as != "":
			return usagef("with --ask, the login is that of REINS_TOKEN; drop --as")
		case ask && base.Scheme == "http" && !access.Loopback(base.Hostname()):
			return usagef("--ask would send the token to %s unencrypted; use https, or a tunnel to loopback", base.Host)
		case ask:
			return a.printLink(askForLink(cmd.Context(), base))
		}
		return a.withStore(func(ctx context.Context, st *store.Store, _ []string) error {
			return a.printLink(storeLink(ctx, st, base, as))
		})(cmd, args)
	}
	cmd.Flags().StringVar(&as, "as", "", "give the login the rights of the token of this `name`, and end it with that token")
	cmd.Flags().BoolVar(&ask, "ask", false, "ask the server for it, with the token in "+tokenVariable)
	return cmd
}

func (a *app) printLink(link rest.Link, err error) error {
	if err != nil {
		return err
	}
	a.Out.Line(console.Plain(link.URL))
	a.hint("It logs one browser in, until " + link.Expires.Local().Format("15:04") + ".")
	return nil
}

func storeLink(ctx context.Context, st *store.Store, base *url.URL, as string) (rest.Link, error) {
	var maker access.Caller
	if as != "" {
		t, err := findToken(ctx, st, as)
		if err != nil {
			return rest.Link{}, err
		}
		maker = access.Holder(t)
	}
	gate, err := access.New(access.Options{Store: st})
	if err != nil {
		return rest.Link{}, err
	}
	return gate.Link(ctx, base.String(), maker, false)
}

func askForLink(ctx context.Context, base *url.URL) (link rest.Link, _ error) {
	token := strings.TrimSpace(os.Getenv(tokenVariable))
	if token == "" {
		return link, usagef("--ask needs a token of that server in %s", tokenVariable)
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, base.String()+"/v1/links", nil)
	if err != nil {
		return link, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultTransport.RoundTrip(req) // which takes the token to no other place
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		return link, fmt.Errorf("asking %s: %w; have this machine trust its CA, on Linux with SSL_CERT_FILE", base, err)
	} else if err != nil {
		return link, fmt.Errorf("asking %s: %w", base, err)
	}
	defer resp.Body.Close()
	body := json.NewDecoder(io.LimitReader(resp.Body, 64<<10))
	var problem rest.Problem
	switch {
	case resp.StatusCode == http.StatusCreated && body.Decode(&link) == nil:
		// A proxy may have given the server another idea of its URL.
		_, code, _ := strings.Cut(link.URL, access.LoginPath+"?")
		link.URL = base.String() + access.LoginPath + "?" + code
		return link, nil
	case body.Decode(&problem) == nil && problem.Detail != "":
		return link, fmt.Errorf("%s refused: %w", base, &problem)
	}
	return link, fmt.Errorf("%s answered %s, and not as Reins does; check the URL and its scheme", base, resp.Status)
}
