// Package openclaw prepares a private OpenClaw gateway for one session.
//
// The gateway has its own port, token and state, and a config that is made from
// the user's. The plugin in this folder makes it speak ACP.
package openclaw

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/textfile"
)

//go:embed plugin
var plugin embed.FS

// A Launch is how to start the gateway.
type Launch struct {
	driver.Command
	// Session is the id of the native session that it will serve.
	Session string
}

// loggingFlags are those of `openclaw gateway run` that leave it private.
var loggingFlags = []string{"--verbose", "--raw-stream", "--raw-stream-path", "--ws-log", "--compact", "--cli-backend-logs"}

// Prepare readies the native session with that id, or with none a new one.
func Prepare(ctx context.Context, cfg driver.Config, hub *driver.Hub, nativeID string) (Launch, error) {
	for _, arg := range cfg.Harness.Args {
		if flag, _, _ := strings.Cut(arg, "="); strings.HasPrefix(flag, "-") && !slices.Contains(loggingFlags, flag) {
			return Launch{}, vet.Unsupported("Remove it from args.", "cannot take the argument %s, as Reins sets up the gateway", flag)
		}
	}
	u, err := readUser(cfg.Harness)
	if err != nil {
		return Launch{}, err
	}
	s, err := claim(ctx, cfg, nativeID)
	if err != nil {
		return Launch{}, err
	}
	port, err := freePort(ctx)
	if err != nil {
		return Launch{}, err
	}
	g := &gateway{Config: cfg, hub: hub, user: u, session: s, port: port, token: rand.Text()}
	if cfg.Harness.Endpoint.URL == "" {
		g.profiles = u.profiles(ctx)
	}
	config, err := g.config()
	if err != nil {
		return Launch{}, err
	}
	content, err := json.Marshal(config)
	if err != nil {
		return Launch{}, fmt.Errorf("cannot write its config: %w", err)
	}
	path := filepath.Join(s.launch(), "openclaw.json")
	err = errors.Join(os.WriteFile(path, content, 0o600), writePlugin(g.pluginDir()), copyDotenv(u, s))
	return Launch{
		Session: s.id(),
		Command: driver.Command{
			Args: append([]string{"gateway", "run"}, cfg.Harness.Args...),
			Env:  environment(path, s),
			Dir:  s.state(), // in the workspace, it would load a .env
		},
	}, err
}

func environment(config string, s session) []string {
	return []string{
		"OPENCLAW_CONFIG_PATH=" + config, "OPENCLAW_CONFIG_READONLY=1", "OPENCLAW_STATE_DIR=" + s.state(),
		"OPENCLAW_NO_RESPAWN=1", "OPENCLAW_NO_AUTO_UPDATE=1", "OPENCLAW_DISABLE_BONJOUR=1",
		"OPENCLAW_SKIP_CHANNELS=1", "OPENCLAW_SKIP_CRON=1", "OPENCLAW_SKIP_STARTUP_MODEL_PREWARM=1",
		// It inherits the user's environment, so a login shell would add only delay.
		"OPENCLAW_EXEC_SHELL_SNAPSHOT=0",
		// These are about the user's own gateway.
		"OPENCLAW_PROFILE", "OPENCLAW_WORKSPACE_DIR", "OPENCLAW_AGENT_DIR", "PI_CODING_AGENT_DIR", "OPENCLAW_OAUTH_DIR",
		"OPENCLAW_GATEWAY_URL", "OPENCLAW_GATEWAY_PORT", "OPENCLAW_GATEWAY_TOKEN", "OPENCLAW_GATEWAY_PASSWORD",
		"OPENCLAW_SERVICE_MARKER", "OPENCLAW_SERVICE_KIND", "OPENCLAW_SYSTEMD_UNIT", "OPENCLAW_LAUNCHD_LABEL",
	}
}

// freePort returns one that was free just now. The gateway cannot pick its own.
func freePort(ctx context.Context) (int, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// writePlugin does not use [os.CopyFS], as OpenClaw refuses a plugin that others
// may write to, whatever the umask.
func writePlugin(dir string) error {
	files, err := plugin.ReadDir("plugin")
	errs := []error{err, os.Mkdir(dir, 0o700)}
	for _, file := range files {
		content, err := plugin.ReadFile("plugin/" + file.Name())
		errs = append(errs, err, os.WriteFile(filepath.Join(dir, file.Name()), content, 0o600))
	}
	return errors.Join(errs...)
}

// copyDotenv passes on the user's variables, except those for their own gateway.
func copyDotenv(u *user, s session) error {
	content, err := textfile.Read(filepath.Join(u.state, ".env"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(content)), func(line string) bool {
		return strings.HasPrefix(strings.TrimPrefix(strings.TrimSpace(line), "export "), "OPENCLAW_")
	})
	return errors.Join(err, os.WriteFile(s.dotenv(), []byte(strings.Join(lines, "")), 0o600))
}
