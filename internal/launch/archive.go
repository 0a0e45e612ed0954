package launch

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/proc"
)

// Sessions returns the harness's own sessions in a workspace.
func (h *Harness) Sessions(ctx context.Context, dir string) (sessions []driver.NativeSession, err error) {
	if reader, ok := h.offlineReader(dir); ok {
		return reader.Sessions(ctx)
	}
	err = visit(ctx, h, dir, "does not list its sessions", func(conn driver.SessionLister) error {
		sessions, err = conn.Sessions(ctx)
		return err
	})
	return sessions, err
}

// History reads one of them.
func (h *Harness) History(ctx context.Context, dir, nativeID string, emit func(event.Event)) error {
	if reader, ok := h.offlineReader(dir); ok {
		return reader.History(ctx, nativeID, emit)
	}
	return visit(ctx, h, dir, "does not let its sessions be read", func(conn driver.HistoryReader) error {
		return conn.History(ctx, nativeID, emit)
	})
}

// Browsable reports whether the harness's sessions can be listed and read without
// a long search for its program.
func (h *Harness) Browsable() bool {
	_, offline := h.offlineReader("")
	return offline || h.Native(driver.SessionList) && h.Native(driver.HistoryRead) && h.AtHand()
}

func (h *Harness) offlineReader(dir string) (driver.OfflineReader, bool) {
	reader, ok := h.driver.New(h.offline(dir)).(driver.OfflineReader)
	return reader, ok
}

// offline returns a Config with which nothing can be started.
func (h *Harness) offline(dir string) driver.Config {
	return driver.Config{Dir: dir, Host: deafHost{}, Harness: driver.Harness{
		Name: h.Name, Args: h.Definition.Args, Options: h.Definition.Options, Env: h.environ(),
		Endpoint: driver.Endpoint{URL: h.Definition.Endpoint.URL, APIKeyEnv: h.Definition.Endpoint.APIKeyEnv},
		DataDir:  filepath.Join(h.registry.dataDir, "drivers", h.About.Name),
	}}
}

// Reopen returns the command line that opens a session in the harness's own CLI,
// and the variables that lead it there.
func (h *Harness) Reopen(ctx context.Context, dir, nativeID string) (command, env []string, err error) {
	reopener, ok := h.driver.Driver.(driver.Reopener)
	if !ok || len(h.command()) == 0 {
		return nil, nil, &driver.Error{
			Code: event.CodeUnsupported, Err: errors.New("has no command that reopens a session"), Fix: "Go on with the session in Reins.",
		}
	}
	args, needed, err := reopener.Reopen(ctx, h.offline(dir), nativeID)
	if err != nil {
		return nil, nil, err
	}
	command = slices.Concat(h.command(), args)
	if _, err := proc.Find(command[0], h.registry.env); err != nil { // nor would the person's shell find it
		if found := h.searchNearby(); found.err == nil {
			command[0] = found.path
		}
	}
	for _, key := range slices.Sorted(maps.Keys(h.Definition.Env)) {
		if value := h.Definition.Env[key]; namesPlace(key, value) {
			env = append(env, key+"="+value)
		}
	}
	return command, proc.Environ(nil, env, needed), nil
}

// namesPlace reports whether a variable says where files are. Any other may be a
// secret, whatever its name.
func namesPlace(key, value string) bool {
	kind := strings.ToUpper(key[strings.LastIndex(key, "_")+1:])
	return slices.Contains([]string{"HOME", "USERPROFILE", "DIR", "PATH", "FILE", "DB", "PROFILE"}, kind) && !strings.Contains(value, "://") ||
		kind == "CONFIG" && filepath.IsAbs(value)
}
