package launch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/proc"
)

// withhold takes a server's token out of what anything inherits: whoever has it
// can answer their own requests there.
func (r *Registry) withhold(variable string) {
	if token := proc.Getenv(r.env, variable); variable != "" && token != "" {
		r.tokens = append(r.tokens, variable+"="+token)
		r.env = slices.DeleteFunc(slices.Clone(r.env), func(entry string) bool { return proc.Getenv([]string{entry}, variable) != "" })
	}
}

// withheld names the secrets of Reins's own that a program could use against it.
func (r *Registry) withheld() []string {
	names := proc.DatabasePasswords()
	for _, entry := range r.tokens {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	return names
}

// Environ returns the runtime's environment without the tokens of other servers.
func (r *Registry) Environ() []string { return r.env }

// token is empty for a harness that is not remote.
func (h *Harness) token() string {
	variable := h.Definition.Remote.TokenEnv
	return cmp.Or(h.Definition.Env[variable], proc.Getenv(h.registry.tokens, variable))
}

// checkRemote refuses a key that would be ignored, and asks for one that is needed.
func checkRemote(name string, def config.Harness, about driver.Description) *DefinitionError {
	type key struct {
		name string
		set  bool
	}
	r := def.Remote
	needed := []key{{"url", r.URL != ""}, {"token_env", r.TokenEnv != ""}, {"harness", r.Harness != ""}, {"dir", r.Dir != ""}}
	if !about.Remote {
		for _, k := range append(needed, key{"ca_file", r.CAFile != ""}, key{"allow_http", r.AllowHTTP}, key{"patience", r.Patience != 0}) {
			if k.set {
				return &DefinitionError{k.name, fmt.Sprintf("harness %q runs on this machine, so it takes no %s; "+
					"a model service goes in endpoint.url, and another Reins needs a driver that reaches one", name, k.name)}
			}
		}
		return nil
	}
	for _, k := range []key{
		{"command", len(def.Command) > 0}, {"args", len(def.Args) > 0}, {"options", len(def.Options) > 0},
		{"endpoint", def.Endpoint.URL != ""}, {"unset_env", len(def.UnsetEnv) > 0}, {"writable", len(def.Writable) > 0},
		{"env", len(def.Env) > 1 || len(def.Env) == 1 && def.Env[r.TokenEnv] == ""},
	} {
		if k.set {
			return &DefinitionError{k.name, fmt.Sprintf("harness %q runs under another server, so set its %s in that server's config.toml", name, k.name)}
		}
	}
	var missing []string
	for _, k := range needed {
		if !k.set {
			missing = append(missing, k.name)
		}
	}
	if len(missing) > 0 {
		return &DefinitionError{"driver", fmt.Sprintf(`harness %q lacks %s; it needs all of url = "https://box.example:7346", `+
			`token_env = "BOX_TOKEN", harness = "NAME THERE" and dir = "/workspace/there"`, name, strings.Join(missing, ", "))}
	}
	return nil
}

// Consult lends use the harness's driver if that has the ability A.
func Consult[A any](ctx context.Context, h *Harness, use func(A, driver.Harness) error) error {
	d, able := h.driver.Driver.(A)
	if !able {
		return nil
	}
	var instance Instance
	defer killOnEnd(ctx, &instance)()
	bound, err := h.bind(&instance, "")
	if err != nil {
		return err
	}
	return use(d, bound)
}
