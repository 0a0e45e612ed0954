package cli

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
)

const (
	// defaultAddress is fixed because a browser's login belongs to one port.
	defaultAddress = "127.0.0.1:7346"
	tokenVariable  = "REINS_TOKEN"
)

// listening says where a server listens, and for whom.
type listening struct {
	address string
	origins []string
	// anyPort takes a free port if that of the address cannot be had.
	anyPort bool
}

func (l *listening) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&l.address, "listen", defaultAddress, "listen on this loopback `address`; port 0 is any free one")
	cmd.Flags().StringArrayVar(&l.origins, "allow-origin", nil, "let pages of this `origin` use the token; may be repeated")
}

// An entrance is a server's open port.
type entrance struct {
	net.Listener
	ready rest.Ready
	// direct is the URL of this very process, past any proxy.
	direct  string
	token   string
	origins []string
}

func (a *app) listen(l listening, _ *slog.Logger) (*entrance, error) {
	e := &entrance{ready: rest.Ready{PID: os.Getpid()}, token: os.Getenv(tokenVariable), origins: l.origins}
	if e.token == "" {
		e.token = rand.Text()
		e.ready.Token = e.token
	}
	// Nothing that this process starts is to have the token, be it npm or a browser.
	if err := cmp.Or(os.Unsetenv(tokenVariable), access.Conceal()); err != nil {
		return nil, fmt.Errorf("hiding the token: %w", err)
	}
	host, port, err := net.SplitHostPort(l.address)
	if err != nil {
		return nil, usagef("--listen %q is not HOST:PORT; try %s", l.address, defaultAddress)
	}
	if strings.EqualFold(host, "localhost") { // whatever a resolver would make of it
		host = "127.0.0.1"
	}
	if !access.Loopback(host) {
		return nil, usagef("--listen %s is not on loopback. The server runs commands as you and has no TLS, so it serves this machine alone; "+
			"from another, use a tunnel such as `ssh -L %s:127.0.0.1:%[2]s HOST`", l.address, port)
	}
	e.Listener, err = net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil && l.anyPort {
		a.warn("Port " + port + " is taken, perhaps by another `reins web`; using a free one.")
		e.Listener, err = net.Listen("tcp", net.JoinHostPort(host, "0"))
	}
	if err != nil {
		return nil, usagef("%v; pass another port with --listen, or port 0 for any that is free", err)
	}
	e.direct = "http://" + e.Addr().String()
	e.ready.URL = e.direct
	return e, nil
}

func (e *entrance) gate(*reins.Runtime) (*access.Gate, error) {
	data, err := dataDir()
	if err != nil {
		return nil, err
	}
	gate, err := access.New(e.token, e.origins, filepath.Join(data, "logins"))
	if err != nil {
		return nil, usagef("%v", err)
	}
	return gate, nil
}
