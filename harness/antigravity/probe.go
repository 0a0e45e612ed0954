package antigravity

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
)

// noUpdate keeps the program at the version that it gave.
const noUpdate = "AGY_CLI_DISABLE_AUTO_UPDATE=true"

// A version is a major, a minor and a patch number.
type version [3]int

var (
	firstWithStream = version{1, 1, 8}
	firstWithStdin  = version{1, 1, 15}
	firstWithACP    = version{1, 5, 0}
)

func (v version) before(w version) bool { return slices.Compare(v[:], w[:]) < 0 }
func (v version) String() string        { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

// installed returns the program's version, and an error if it is too old.
func installed(ctx context.Context, h driver.Harness) (v version, err error) {
	out, err := h.Output(ctx, driver.Command{Args: []string{"--version"}, Env: []string{noUpdate}})
	if err != nil {
		return v, fmt.Errorf("did not give its version: %w", err)
	}
	for word := range strings.FieldsSeq(string(out)) {
		if _, err := fmt.Sscanf(strings.TrimPrefix(word, "v"), "%d.%d.%d", &v[0], &v[1], &v[2]); err != nil {
			continue
		}
		if v.before(firstWithStream) {
			return v, outdated(event.CodeUnsupported, "is version %s, and Reins needs %s", v, firstWithStream)
		}
		return v, nil
	}
	return version{}, outdated(event.CodeError, "gave %.80q for its version", out)
}

func outdated(code event.Code, format string, args ...any) error {
	err := driver.Errorf(code, format, args...)
	err.Fix = "Run `agy update`."
	return err
}

// Probe lists the models, as there is no command that says who is logged in.
func (agy) Probe(ctx context.Context, h driver.Harness) driver.Status {
	v, err := installed(ctx, h)
	if err != nil {
		return driver.Status{State: driver.Broken, Problem: err.Error(), Fix: "agy update"}
	}
	if _, err = listModels(ctx, h); err == nil {
		return driver.Status{State: driver.Ready, Version: v.String(), Auth: payer(h)}
	}
	status := driver.Status{State: driver.Broken, Version: v.String(), Problem: err.Error()}
	if cause, ok := errors.AsType[*driver.Error](err); ok && cause.Code == event.CodeNeedsLogin {
		status.State, status.Fix = driver.NeedsLogin, login
	}
	return status
}

func payer(h driver.Harness) string {
	var settings struct {
		Provider string `json:"modelProvider"`
	}
	if vet.ReadJSON(filepath.Join(stateDir(h), "settings.json"), &settings) == nil && settings.Provider == "gemini" {
		return "GEMINI_API_KEY"
	}
	return "Google account"
}

func listModels(ctx context.Context, h driver.Harness) (models []driver.Model, err error) {
	// Logged out, it opens a browser and waits. Over SSH it asks for a code instead.
	p, err := h.Start(ctx, driver.Command{Args: []string{"models"}, Env: []string{noUpdate, "SSH_CONNECTION=reins"}})
	if err != nil {
		return nil, err
	}
	_, _ = io.WriteString(p, "\n") // it may have no use for it
	_ = p.Close()
	out, _ := io.ReadAll(p) // Wait tells more
	if err := p.Wait(); err != nil {
		return nil, &driver.Error{Code: classify(string(out) + p.Stderr()), Err: fmt.Errorf("cannot list its models: %w", err)}
	}
	for line := range strings.Lines(string(out)) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); id != "" {
			models = append(models, driver.Model{ID: id, Name: name})
		}
	}
	if models == nil {
		return nil, driver.Errorf(event.CodeNeedsLogin, "lists no models")
	}
	return models, nil
}
