package cli

import (
	"cmp"
	"context"
	"log/slog"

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

// A service is one run of the HTTP server.
type service struct {
	listening
	joining
	logLevel string
	// announce is called once the server listens.
	announce func(context.Context, *access.Gate, rest.Ready) error
}

func (a *app) serveCommand() *cobra.Command {
	s := service{logLevel: "info", announce: a.printReady}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the HTTP API",
		Long: `Serve the HTTP API. Once it listens, one line of JSON on stdout has its URL, and
its token unless you have set REINS_TOKEN. Logs go to stderr.

Whoever has the token can run commands as you. /v1/openapi.json describes the routes.

Several servers on one --database are a cluster; see reins nodes.`,
		Example: `  reins serve
  REINS_TOKEN=$(openssl rand -hex 16) reins serve --listen 127.0.0.1:0
  reins serve --listen :7346 --tls-cert fullchain.pem --tls-key privkey.pem`,
		Args: arguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), s) },
	}
	a.serviceFlags(cmd, &s)
	return cmd
}

func (a *app) serviceFlags(cmd *cobra.Command, s *service) {
	s.listening.flags(cmd)
	s.joining.flags(cmd)
	enumFlag(cmd, &s.logLevel, "log-level", "", "the lowest `level` that is logged", "debug", "info", "warn", "error")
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
	opts, err := a.serverOptions(s)
	if err != nil {
		return err
	}
	if opts.Roots, err = s.authorities(); err != nil {
		return err
	}
	door, err := a.listen(s.listening, opts.Logger)
	if err != nil {
		return err
	}
	defer door.Close()

	a.logger = opts.Logger
	stopped := make(chan error, 1)
	go func() {
		stopped <- a.open(ctx, func(rt *reins.Runtime) error { return a.serveOn(ctx, rt, s, door, opts) })
	}()
	select {
	case err := <-stopped:
		return err
	case <-a.insisted: // the guards end the harnesses, and the next reader closes their runs
		return context.Cause(ctx)
	}
}

// serveOn joins any cluster, takes up flows and schedules, and answers at the door.
func (a *app) serveOn(ctx context.Context, rt *reins.Runtime, s service, door *entrance, opts api.Options) (err error) {
	opts.Runtime = rt
	if opts.Gate, err = door.gate(rt); err != nil {
		return err
	}
	if opts.Arena, err = openArena(rt); err != nil {
		return err
	}
	ctx, leave, err := s.join(ctx, &opts, door.direct)
	if err != nil {
		return err
	}
	defer leave(&err)
	stopWork, err := a.takeWork(ctx, rt, opts.Node)
	if err != nil {
		return err
	}
	defer stopWork()
	server := api.New(opts)
	stopClock, err := a.keepTime(ctx, rt, server.Resumed())
	if err != nil {
		return err
	}
	defer stopClock()
	if err := s.announce(ctx, opts.Gate, door.ready); err != nil {
		return err
	}
	opts.Logger.Info("listening", "url", door.ready.URL, "version", opts.Version)
	defer opts.Logger.Info("stopping")
	return server.Serve(ctx, door)
}

// serverOptions returns all but the runtime and the gate.
func (a *app) serverOptions(s service) (opts api.Options, _ error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(s.logLevel)); err != nil {
		return opts, err
	}
	opts = api.Options{App: web.Files(), Version: version(), Logger: slog.New(slog.NewJSONHandler(a.Err, &slog.HandlerOptions{Level: level}))}
	data, err := dataDir()
	if err != nil {
		return opts, err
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
