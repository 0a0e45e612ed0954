package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/api"
	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/install"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/probe"
	"github.com/reins/reins/internal/wire"
	"github.com/reins/reins/web"
)

const (
	// defaultAddress is fixed because a browser's login belongs to one port.
	defaultAddress = "127.0.0.1:7346"
	tokenVariable  = "REINS_TOKEN"
)

// A service is one run of the HTTP server.
type service struct {
	address  string
	origins  []string
	logLevel string
	// anyPort takes a free port if that of the address cannot be had.
	anyPort bool
	// announce is called once the server listens.
	announce func(context.Context, *access.Gate, rest.Ready) error
}

func (a *app) serveCommand() *cobra.Command {
	s := service{logLevel: "info", announce: a.printReady}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the HTTP API",
		Long: `Serve the HTTP API on this machine. Once it listens, one line of JSON on stdout
has its URL, and its token unless you have set REINS_TOKEN. Logs go to stderr.

Whoever has the token can run commands as you. /v1/openapi.json describes the routes.`,
		Example: "  reins serve\n  REINS_TOKEN=$(openssl rand -hex 16) reins serve --listen 127.0.0.1:0",
		Args:    arguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), s) },
	}
	a.serviceFlags(cmd, &s)
	return cmd
}

func (a *app) serviceFlags(cmd *cobra.Command, s *service) {
	cmd.Flags().StringVar(&s.address, "listen", defaultAddress, "listen on this loopback `address`; port 0 is any free one")
	cmd.Flags().StringArrayVar(&s.origins, "allow-origin", nil, "let pages of this `origin` use the token; may be repeated")
	enumFlag(cmd, &s.logLevel, "log-level", "", "the least that is logged", "debug", "info", "warn", "error")
	a.scriptedFlag(cmd)
}

func (a *app) printReady(_ context.Context, _ *access.Gate, ready rest.Ready) error {
	line, err := wire.Marshal(ready)
	if err != nil {
		return err
	}
	return cmp.Or(a.Out.Data(string(line)+"\n"), a.Flush())
}

// serve runs the server until the first signal, and waits for its runs to be
// cancelled until the second.
func (a *app) serve(ctx context.Context, s service) error {
	a.parsed = true
	ready := rest.Ready{PID: os.Getpid()}
	token := os.Getenv(tokenVariable)
	if token == "" {
		token = rand.Text()
		ready.Token = token
	}
	// Nothing that this process starts is to have the token, be it npm or a browser.
	if err := cmp.Or(os.Unsetenv(tokenVariable), access.Conceal()); err != nil {
		return fmt.Errorf("hiding the token: %w", err)
	}
	opts, err := a.serverOptions(s, token)
	if err != nil {
		return err
	}
	listener, err := a.listen(s)
	if err != nil {
		return err
	}
	defer listener.Close()
	ready.URL = "http://" + listener.Addr().String()

	a.logger = opts.Logger
	stopped := make(chan error, 1)
	go func() {
		stopped <- a.open(ctx, func(rt *reins.Runtime) (err error) {
			opts.Runtime = rt
			if opts.Arena, err = openArena(rt); err != nil {
				return err
			}
			server := api.New(opts)
			stopClock, err := a.keepTime(ctx, rt, server.Resumed())
			if err != nil {
				return err
			}
			defer stopClock()
			if err := s.announce(ctx, opts.Gate, ready); err != nil {
				return err
			}
			opts.Logger.Info("listening", "url", ready.URL, "version", opts.Version)
			defer opts.Logger.Info("stopping")
			return server.Serve(ctx, listener)
		})
	}()
	select {
	case err := <-stopped:
		return err
	case <-a.insisted: // the guards end the harnesses, and the next reader closes their runs
		return context.Cause(ctx)
	}
}

// serverOptions returns all but the runtime.
func (a *app) serverOptions(s service, token string) (opts api.Options, _ error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(s.logLevel)); err != nil {
		return opts, err
	}
	opts = api.Options{App: web.Files(), Version: version(), Logger: slog.New(slog.NewJSONHandler(a.Err, &slog.HandlerOptions{Level: level}))}
	data, err := dataDir()
	if err != nil {
		return opts, err
	}
	if opts.Gate, err = access.New(token, s.origins, filepath.Join(data, "logins")); err != nil {
		return opts, usagef("%v", err)
	}
	if opts.Bench, err = probe.Open(a.drivers, harness.Evidence(), nil); err != nil {
		return opts, usagef("%v", err)
	}
	opts.Bench.Limits = a.limits
	if a.scripted {
		opts.Cast = &api.Cast{Names: scriptableNames(), Installed: func(name string) bool {
			return install.Installed(launch.InstallRoot(data), name, a.about(name).Package)
		}}
	}
	return opts, nil
}

func (a *app) listen(s service) (net.Listener, error) {
	host, port, err := net.SplitHostPort(s.address)
	if err != nil {
		return nil, usagef("--listen %q is not HOST:PORT; try %s", s.address, defaultAddress)
	}
	if strings.EqualFold(host, "localhost") { // whatever a resolver would make of it
		host = "127.0.0.1"
	}
	if !access.Loopback(host) {
		return nil, usagef("--listen %s is not on loopback. The server runs commands as you and has no TLS, so it serves this machine alone; "+
			"from another, use a tunnel such as `ssh -L %s:127.0.0.1:%[2]s HOST`", s.address, port)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil && s.anyPort {
		a.warn("Port " + port + " is taken, perhaps by another `reins web`; using a free one.")
		listener, err = net.Listen("tcp", net.JoinHostPort(host, "0"))
	}
	if err != nil {
		return nil, usagef("%v; pass another port with --listen, or port 0 for any that is free", err)
	}
	return listener, nil
}
