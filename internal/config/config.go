// Package config finds Reins's folders and reads config.toml.
package config

import (
	"errors"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/policy"
	"github.com/reins/reins/internal/textfile"
)

// A File is config.toml, checked and with its defaults filled in.
type File struct {
	Path           string
	DefaultHarness string
	// Database is the URL of a shared store, and may hold a password.
	Database string
	// Fallback are names that the caller must check.
	Fallback     []string
	WaitForReset bool
	Permission   driver.Permission
	// Allow, Deny and SafeCommands are text that [policy.ParseRule] accepts.
	Allow, Deny, SafeCommands []string
	Harness                   map[string]Harness
	MCP                       map[string]MCP
	Limits                    Limits
	Subagents                 Subagents
	Checkpoints               bool

	text string // to find a key's line
}

// A Harness is a [harness.NAME] table. Whether its driver exists is for the
// caller to check, and to report with [File.Errorf].
type Harness struct {
	Driver        string
	Command, Args []string
	Model, Effort string
	Endpoint      Endpoint
	Env           map[string]string
	UnsetEnv      []string
	Options       map[string]any
	// Writable holds absolute paths.
	Writable []string
	Remote   driver.Remote
}

// An Endpoint is a model service. Its URL has been through [BaseURL].
type Endpoint struct{ URL, APIKeyEnv string }

// Limits bound the waits of a run. Each is positive.
type Limits struct{ Start, Silence, Retry, Grace, Idle, Lease time.Duration }

// Subagents bound the tree of a session: how deep it goes, and how many run at once.
type Subagents struct{ Depth, AtOnce int }

// Load reads config.toml in configDir. A missing file is the defaults. Any error
// is an [*Error].
func Load(configDir string) (*File, error) {
	path := filepath.Join(configDir, "config.toml")
	text, err := textfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, &Error{Path: path, Err: err}
	}
	return parse(path, text)
}

// Defaults returns what an empty file says.
func Defaults() *File {
	return &File{
		Permission:   driver.Ask,
		SafeCommands: policy.SafeCommands(),
		Limits: Limits{
			Start:   time.Minute,
			Silence: 10 * time.Minute,
			Retry:   5 * time.Second,
			Grace:   3 * time.Second,
			Idle:    5 * time.Minute,
			Lease:   20 * time.Second,
		},
		Subagents:   Subagents{Depth: 3, AtOnce: 8},
		Checkpoints: true,
	}
}

func parse(path, text string) (*File, error) {
	f := Defaults()
	f.Path, f.text = path, text
	var document map[string]any
	if err := toml.Unmarshal([]byte(f.text), &document); err != nil {
		return nil, f.syntaxError(err)
	}
	if err := f.decoder()(value{f, nil, document}); err != nil {
		return nil, err
	}
	return f, nil
}

// BaseURL returns the URL of a model service without a trailing slash or /v1.
// Its errors do not repeat the text, which may hold a secret.
func BaseURL(text string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "":
		return "", errors.New("not an http or https URL: write it like http://127.0.0.1:8080")
	case u.User != nil, u.RawQuery != "", u.ForceQuery, u.Fragment != "":
		return "", errors.New("the URL cannot hold a user, a query or a fragment: put the key in a variable, and name that in api_key_env")
	}
	path := strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/v1")
	return (&url.URL{Scheme: u.Scheme, Host: u.Host}).String() + path, nil
}
