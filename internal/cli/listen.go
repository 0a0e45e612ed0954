package cli

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/certificate"
)

const (
	// defaultAddress is fixed because a browser's login belongs to one port.
	defaultAddress = "127.0.0.1:7346"
	tokenVariable  = "REINS_TOKEN"
)

// listening says where a server listens, and for whom.
type listening struct {
	address       string
	cert, key     string
	urls, origins []string
	noTLS         bool
	// namedOnly leaves the server without a token of its own.
	namedOnly bool
	// anyPort takes a free port if that of the address cannot be had.
	anyPort bool
}

func (l *listening) flags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&l.address, "listen", defaultAddress, "listen on this `address`; port 0 is any free one")
	f.StringVar(&l.cert, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `file`")
	f.StringVar(&l.key, "tls-key", "", "the PEM `file` with the certificate's key")
	f.BoolVar(&l.noTLS, "no-tls", false, "allow plain HTTP off loopback, where tokens travel in the clear")
	f.StringArrayVar(&l.urls, "url", nil, "answer at this `URL` too, such as a proxy's (repeatable)")
	f.StringArrayVar(&l.origins, "allow-origin", nil, "let pages of this `origin` use a token (repeatable)")
	f.BoolVar(&l.namedOnly, "named-tokens-only", false, "have no token of its own, but take those of reins tokens")
	completeFlag(cmd, "tls-cert", completeFiles)
	completeFlag(cmd, "tls-key", completeFiles)
}

// An entrance is a server's open port.
type entrance struct {
	net.Listener
	ready rest.Ready
	// direct is the URL of this very process, past any proxy.
	direct string
	rules  access.Options
	// cert is nil without TLS.
	cert *certificate.Files
}

func (a *app) listen(l listening, log *slog.Logger) (_ *entrance, err error) {
	e := &entrance{ready: rest.Ready{PID: os.Getpid()}, rules: access.Options{Origins: l.origins, URLs: l.urls}}
	if err := e.chooseToken(l.namedOnly, log); err != nil {
		return nil, err
	}
	if _, err := access.New(e.rules); err != nil { // before a store is made for nothing
		return nil, usagef("%v", err)
	}
	host, port, err := l.hostPort()
	if err != nil {
		return nil, err
	}
	if l.cert != "" {
		if e.cert, err = certificate.Open(l.cert, l.key, log); err != nil {
			return nil, usagef("%v", err)
		}
	}
	e.Listener, err = net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil && l.anyPort {
		a.warn("Port " + port + " is taken, perhaps by another `reins web`; using a free one.")
		e.Listener, err = net.Listen("tcp", net.JoinHostPort(host, "0"))
	}
	if err != nil {
		return nil, usagef("%v; pass another address with --listen, or port 0 for any that is free", err)
	}
	scheme := "http://"
	if e.cert != nil {
		// HTTP/2 is not offered: all of a client's streams would stall with one cut connection.
		scheme, e.Listener = "https://", tls.NewListener(e.Listener, &tls.Config{GetCertificate: e.cert.Get, NextProtos: []string{"http/1.1"}})
	}
	_, port, _ = net.SplitHostPort(e.Addr().String())
	name := e.name(host)
	e.direct = scheme + net.JoinHostPort(name, port)
	if e.ready.URL = e.direct; len(l.urls) > 0 {
		public, _ := access.ParseURL(l.urls[0]) // the gate has checked it
		e.ready.URL, e.ready.Direct = public.String(), e.direct
	}
	e.rules.Named = func(asked string) bool {
		// No page can rebind an address, and health checks use them.
		addr, err := netip.ParseAddr(asked)
		return asked == name || e.cert != nil && e.cert.Covers(asked) || !access.Loopback(host) && err == nil && !addr.IsUnspecified()
	}
	return e, nil
}

// chooseToken settles the server's own.
func (e *entrance) chooseToken(namedOnly bool, log *slog.Logger) error {
	switch given := os.Getenv(tokenVariable); {
	case namedOnly:
	case given != "":
		e.rules.Token = given
	case intoJournal():
		log.Warn("stdout is the systemd journal, so no token was made up; get one with `reins tokens create NAME`")
	default:
		e.rules.Token = rand.Text()
		e.ready.Token = e.rules.Token
	}
	// Nothing that this process starts is to have the token, be it npm or a browser.
	if err := cmp.Or(os.Unsetenv(tokenVariable), access.Conceal()); err != nil {
		return fmt.Errorf("hiding the token: %w", err)
	}
	return nil
}

// hostPort splits the address, unless the flags would expose the server by mistake.
func (l listening) hostPort() (host, port string, err error) {
	if host, port, err = net.SplitHostPort(l.address); err != nil {
		return "", "", usagef("--listen %q is not HOST:PORT; try %s", l.address, defaultAddress)
	}
	if host = strings.ToLower(host); host == "localhost" { // whatever a resolver would make of it
		host = "127.0.0.1"
	}
	switch {
	case (l.cert == "") != (l.key == ""):
		err = usagef("--tls-cert and --tls-key go together; if one file has both, give it to each")
	case l.cert != "" && l.noTLS:
		err = usagef("--no-tls contradicts --tls-cert; drop one")
	case l.cert == "" && !l.noTLS && !access.Loopback(host):
		err = usagef("--listen %s is not on loopback, and without TLS whoever sees the traffic can run commands as you. "+
			"Pass --tls-cert and --tls-key, or --no-tls if the network is private, or stay on loopback and use a tunnel such as `ssh -L %s:127.0.0.1:%[2]s HOST`",
			l.address, port)
	}
	return host, port, err
}

// name returns a host by which clients can reach a server that listens on host, and verify it.
func (e *entrance) name(host string) string {
	names := []string{host}
	if addr, err := netip.ParseAddr(host); host == "" || err == nil && addr.IsUnspecified() {
		machine, _ := os.Hostname()
		names[0] = cmp.Or(strings.ToLower(machine), "localhost")
	} else if access.Loopback(host) {
		names = append(names, "localhost")
	}
	if e.cert == nil {
		return names[0]
	}
	var public []string
	for _, text := range e.rules.URLs {
		u, _ := access.ParseURL(text) // the gate has checked it
		public = append(public, u.Hostname())
	}
	return e.cert.Name(names, public)
}

func (e *entrance) gate(rt *reins.Runtime) (*access.Gate, error) {
	e.rules.Store = backstage.Of(rt).Store
	return access.New(e.rules)
}
