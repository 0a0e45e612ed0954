package openclaw

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the database/sql driver

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/internal/fspath"
)

// Login is the command that stores a key.
const Login = "openclaw onboard"

// A profile is a stored login. Key and Token are each a secret or a reference to one.
type profile struct {
	id               string
	Type, Provider   string
	Key, Token       string
	KeyRef, TokenRef table
	Expires          int64
}

// secret returns what another state folder may use, as `openclaw agent exec`
// would. That leaves out OAuth, where a second refresh would end the user's login.
func (p profile) secret() any {
	switch {
	case p.Type == "oauth", p.Expires != 0 && p.Expires < time.Now().UnixMilli():
		return nil
	case p.KeyRef != nil:
		return p.KeyRef
	case p.TokenRef != nil:
		return p.TokenRef
	case p.Key != "" || p.Token != "":
		return literal(cmp.Or(p.Key, p.Token))
	}
	return nil
}

// profiles returns the user's stored logins, the preferred ones first.
func (u *user) profiles(ctx context.Context) (profiles []profile) {
	id, agent := u.agent()
	dir := u.expand(cmp.Or(text(agent["agentDir"]), filepath.Join(u.state, "agents", id, "agent")))
	all := readProfiles(ctx, filepath.Join(u.state, "state", "openclaw.sqlite"),
		`SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.store'`)
	maps.Copy(all, readProfiles(ctx, filepath.Join(dir, "openclaw-agent.sqlite"),
		`SELECT store_json FROM auth_profile_store WHERE store_key = 'primary'`))

	for id, p := range all {
		p.id = id
		all[id] = p
	}

	order := u.config.Sub("auth.order")
	for _, provider := range slices.Sorted(maps.Keys(order)) {
		for _, id := range conf.Texts(order[provider]) {
			if p, ok := all[id]; ok {
				profiles = append(profiles, p)
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(all)) {
		if order[all[id].Provider] == nil { // an order rules out the rest
			profiles = append(profiles, all[id])
		}
	}
	return profiles
}

// readProfiles returns none where it cannot read, and OpenClaw then asks for a login.
func readProfiles(ctx context.Context, path, query string) map[string]profile {
	store := struct{ Profiles map[string]profile }{map[string]profile{}}
	// With no log beside it nobody has the file open, and a reader would leave one.
	mode := "mode=ro&_pragma=busy_timeout(2000)"
	if _, err := os.Stat(path + "-wal"); err != nil {
		mode = "mode=ro&immutable=1"
	}
	source := fspath.URL(path)
	source.RawQuery = mode
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return store.Profiles
	}
	defer db.Close()
	var content []byte
	if db.QueryRowContext(ctx, query).Scan(&content) != nil || json.Unmarshal(content, &store) != nil || store.Profiles == nil {
		return map[string]profile{}
	}
	return store.Profiles
}

// provider is that of the default model, if the config names one.
func (u *user) provider() string {
	model := u.setting("model")
	provider, _, _ := strings.Cut(cmp.Or(text(model), text(asTable(model)["primary"])), "/")
	return provider
}

// auth names what would pay for a turn on the default model.
func (u *user) auth(ctx context.Context) (string, error) {
	provider, profiles := u.provider(), u.profiles(ctx)
	if provider != "" {
		profiles = slices.DeleteFunc(profiles, func(p profile) bool { return p.Provider != provider })
	}
	variable := strings.ToUpper(strings.ReplaceAll(cmp.Or(provider, "openai"), "-", "_")) + "_API_KEY"
	usable := slices.IndexFunc(profiles, func(p profile) bool { return p.secret() != nil })
	switch {
	case u.config.Sub("models.providers").Named(provider)["apiKey"] != nil:
		return "the key for " + provider + " in its config", nil
	case usable >= 0:
		return "its stored key for " + profiles[usable].Provider, nil
	case u.h.Getenv(variable) != "":
		return variable, nil
	case len(profiles) > 0:
		return "", &driver.Error{
			Code: event.CodeNeedsLogin,
			Err:  fmt.Errorf("has only an OAuth login or an expired token for %s, which a second gateway cannot use", profiles[0].Provider),
			Fix:  "Store an API key with `" + Login + "`, or set " + variable + ".",
		}
	case provider == "":
		return "", &driver.Error{Code: event.CodeNeedsLogin, Err: errors.New("has no model and no key"), Fix: Login}
	}
	// Such as a local server, or a key in a .env file.
	return "its settings for " + provider, nil
}

// Probe asks only for the version, as a gateway takes many seconds to start.
func Probe(ctx context.Context, h driver.Harness) driver.Status {
	status := driver.Status{State: driver.Ready, Auth: "endpoint"}
	out, err := h.Output(ctx, driver.Command{Args: []string{"--version"}})
	if words := strings.Fields(string(out)); len(words) > 1 { // OpenClaw 2026.9.6 (eb377ac)
		status.Version = words[1]
	}
	var u *user
	if err == nil {
		u, err = readUser(h)
	}
	if err == nil && h.Endpoint.URL == "" {
		status.Auth, err = u.auth(ctx)
	}
	if err == nil {
		return status
	}
	status.State, status.Auth, status.Problem = driver.Broken, "", err.Error()
	if cause, ok := errors.AsType[*driver.Error](err); ok {
		if status.Fix = cause.Fix; cause.Code == event.CodeNeedsLogin {
			status.State = driver.NeedsLogin
		}
	}
	return status
}
