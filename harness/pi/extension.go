package pi

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/scratch"
	"github.com/reins/reins/internal/wire"
)

//go:embed gate.js
var extension string

// The names that the driver shares with its extension.
const (
	setupVariable    = "REINS_PI_SETUP"
	controlCommand   = "reins-control"
	resultKey        = "reins.result"
	gateTitle        = "reins.gate"
	answerTool       = "structured_output"
	endpointProvider = "reins"
)

// installExtension returns the extension's path in dir. It writes the file only if
// that differs, and then in one step, as another Pi may be reading it.
func installExtension(dir string) (string, error) {
	path := filepath.Join(dir, "gate.js")
	if present, err := os.ReadFile(path); err == nil && string(present) == extension {
		return path, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return path, atomic.WriteFile(path, strings.NewReader(extension))
}

// A setup is what the extension reads as Pi starts.
type setup struct {
	Instructions string   `json:"instructions"`
	Schema       wire.Raw `json:"schema,omitzero"`
	Endpoint     object   `json:"endpoint,omitzero"`
	Hub          object   `json:"hub,omitzero"`
	// NoUserServers leaves the hub as the only MCP server.
	NoUserServers bool `json:"noUserServers"`
	// OwnTools are those of Reins, which the gate lets through.
	OwnTools []string `json:"ownTools"`
	// Withhold are the tools that the model is not offered, and Lend those that it
	// is offered besides its usual ones.
	Withhold []string `json:"withhold"`
	Lend     []string `json:"lend"`
	// HubSkillDirs hold the skills that the hub lists, so that Pi must not.
	HubSkillDirs []string `json:"hubSkillDirs"`
	// Root is the project's. The core passes on each CLAUDE.md under it, as Pi
	// would skip one that is beside an AGENTS.md.
	Root string `json:"root"`
}

// write puts s in a private file, since it holds secrets.
func (s setup) write(cfg driver.Config) (path string, err error) {
	dir, err := scratch.Make(cfg)
	if err != nil {
		return "", err
	}
	data, err := wire.Marshal(s) // which, unlike encoding/json, leaves no list null
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, "setup.json")
	return path, os.WriteFile(path, data, 0o600)
}

// An outcome is what the extension made of a control command.
type outcome struct {
	result string
	err    error
}

// control has the extension do one of its operations. One may run at a time.
func (r *rpc) control(ctx context.Context, op string, input, result any) error {
	request, err := wire.Marshal(object{"op": op, "input": input})
	if err != nil {
		return err
	}
	r.outcome.Store(&outcome{err: errors.New("the extension of Reins did not answer")})
	if err := r.call(ctx, "prompt", object{"message": "/" + controlCommand + " " + string(request)}, nil); err != nil {
		return err
	}
	o := r.outcome.Load()
	if o.err != nil || result == nil {
		return o.err
	}
	return wire.Unmarshal([]byte(o.result), result)
}

// outcomeIn returns the outcome that m reports, if it is one.
func outcomeIn(m *message) *outcome {
	switch {
	case m.Type == "extension_ui_request" && m.StatusKey == resultKey:
		return &outcome{result: m.StatusText}
	case m.Type == "extension_error" && m.Extension == "command:"+controlCommand:
		return &outcome{err: classify(cmp.Or(m.Error, "the extension of Reins failed"))}
	}
	return nil
}
