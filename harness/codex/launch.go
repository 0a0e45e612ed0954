package codex

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/noproxy"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/wire"
)

const provider = "reins"

// A table is a part of Codex's config. At the top, its keys may be dotted paths.
type table = map[string]any

// command starts app-server with overrides, which are KEY=TOML and hold no
// secret. They come last, so they win over the user's arguments.
func command(h driver.Harness, overrides ...string) (driver.Command, error) {
	if err := checkArgs(h.Args); err != nil {
		return driver.Command{}, err
	}
	if h.Endpoint.URL != "" {
		overrides = append(overrides,
			"model_provider="+quote(provider),
			// Codex reports only the retries of a stream, so those stand in for the others.
			fmt.Sprintf(`model_providers.%s={name=%s,base_url=%s,wire_api="responses",request_max_retries=0,stream_max_retries=7}`,
				provider, quote(h.Name), quote(h.Endpoint.URL+"/v1")))
	}
	args := append([]string{"app-server"}, h.Args...)
	for _, override := range overrides {
		args = append(args, "-c", override)
	}
	return driver.Command{Args: args, Env: noproxy.Env(h, loopback)}, nil
}

// quote returns a string that is both JSON and TOML, which forbids a bare DEL.
func quote(s string) string {
	b, _ := wire.Marshal(s) // any string encodes
	return strings.ReplaceAll(string(b), "\x7f", `\u007f`)
}

// codexHome returns the folder of the user's config, login and threads.
func codexHome(h driver.Harness) string {
	return vet.Folder(h, "CODEX_HOME", ".codex")
}

// bareHome returns a CODEX_HOME with nothing of the user's but their login, as
// app-server has no flag that ignores config. The login is linked because
// Codex rewrites it, and a copy would spend the original's refresh token.
func bareHome(h driver.Harness) (string, error) {
	home := filepath.Join(h.DataDir, "bare-home")
	if err := os.MkdirAll(home, 0o700); err != nil {
		return "", err
	}
	login, link := filepath.Join(codexHome(h), "auth.json"), filepath.Join(home, "auth.json")
	if target, _ := os.Readlink(link); target == login || h.Endpoint.URL != "" {
		return home, nil
	}
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err := os.Symlink(login, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("sharing the login with a run that has no user config: %w", err)
	}
	return home, nil
}
