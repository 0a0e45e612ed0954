package nanoclaw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
)

const (
	socketVariable = "NANOCLAW_SOCKET"
	// usualQuiet is what NanoClaw's own client waits.
	usualQuiet = 2 * time.Second
)

type settings struct {
	socket string
	// quiet is the silence after a reply that ends a turn.
	quiet time.Duration
}

func readSettings(h driver.Harness) (s settings, err error) {
	if len(h.Args) > 0 {
		return s, misconfigured("takes no args, as Reins does not start it")
	}
	if err := vet.NoEndpoint(h, "takes an endpoint only in its own setup"); err != nil {
		return s, err
	}
	s.socket, s.quiet = h.Getenv(socketVariable), usualQuiet
	for _, key := range slices.Sorted(maps.Keys(h.Options)) {
		text, _ := h.Options[key].(string)
		switch key {
		case "socket":
			if s.socket = text; text == "" {
				return s, misconfigured("needs a path as the option socket")
			}
		case "quiet":
			if s.quiet, err = time.ParseDuration(text); err != nil || s.quiet <= 0 {
				return s, misconfigured(`needs a duration such as "10s" as the option quiet, not %v`, h.Options[key])
			}
		default:
			return s, misconfigured("has no option %s, only socket and quiet", key)
		}
	}
	s.socket, err = findSocket(s.socket, vet.Home(h))
	return s, err
}

func misconfigured(format string, args ...any) error {
	return &driver.Error{Code: event.CodeUnsupported, Err: fmt.Errorf(format, args...), Fix: "Correct the harness's config."}
}

// findSocket returns the one that is named, or else that of a clone in the home.
// The path has no links, so that all who use a socket know it by one name.
func findSocket(named, home string) (string, error) {
	var places []string
	switch rest, inHome := strings.CutPrefix(named, "~/"); {
	case filepath.IsAbs(named):
		places = []string{named}
	case inHome && filepath.IsAbs(home):
		places = []string{filepath.Join(home, rest)}
	case named != "":
		return "", misconfigured("needs its socket's path in full, not %q", named)
	case filepath.IsAbs(home):
		places = []string{filepath.Join(home, "nanoclaw", "data", "cli.sock"), filepath.Join(home, "nanoclaw-v2", "data", "cli.sock")}
	}
	for _, place := range places {
		if path, err := filepath.EvalSymlinks(place); !errors.Is(err, fs.ErrNotExist) {
			return cmp.Or(path, place), nil // dialling will explain any other error
		}
	}
	return "", &driver.Error{
		Code: event.CodeNotInstalled,
		Err:  fmt.Errorf("there is no socket at %s", cmp.Or(strings.Join(places, " or "), "any known place")),
		Fix:  "Start NanoClaw if you have it. " + install,
	}
}

func (s settings) dial(ctx context.Context) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "unix", s.socket)
	if err == nil || ctx.Err() != nil {
		return socket, err
	}
	// Systems limit a socket's path to 104 bytes or a little more.
	const longest = 103
	failure := &driver.Error{Code: event.CodeError, Err: fmt.Errorf("is not answering: %w", err), Fix: "Start its service, then try again."}
	switch info, statErr := os.Stat(s.socket); {
	case errors.Is(err, fs.ErrPermission):
		failure.Fix = "Run Reins as the user that NanoClaw runs as; no other may connect."
	case statErr == nil && info.Mode()&fs.ModeSocket == 0:
		failure.Err, failure.Fix = fmt.Errorf("%s is not a socket", s.socket), "Name the file data/cli.sock in NanoClaw's folder."
	case len(s.socket) > longest:
		failure.Fix = "Move NanoClaw to a folder with a shorter path, and start its service."
	}
	return nil, failure
}

// knock checks that NanoClaw is listening.
func (s settings) knock(ctx context.Context) error {
	socket, err := s.dial(ctx)
	if err != nil {
		return err
	}
	return socket.Close()
}
