package mount

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/secret"
)

// expand fills in def's ${NAME} and ${NAME:-TEXT}. It also returns the values
// that no message may show.
func expand(def config.MCP, env []string) (config.MCP, secret.Mask, error) {
	if err := checkUnsealed(def); err != nil {
		return def, nil, err
	}
	reference := regexp.MustCompile(`\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)
	hidden := secret.In(env)
	var unset []string
	fill := func(text string) string {
		return reference.ReplaceAllStringFunc(text, func(ref string) string {
			name, fallback, optional := strings.Cut(ref[len("${"):len(ref)-1], ":-")
			value, set := lookup(env, name)
			if !set && !optional {
				unset = append(unset, name)
			}
			hidden.AddVariable(name, value)
			return cmp.Or(value, fallback)
		})
	}
	fillTable := func(table map[string]string) map[string]string {
		filled := make(map[string]string, len(table))
		for name, value := range table {
			filled[name] = fill(value)
		}
		return filled
	}
	def.Command = slices.Clone(def.Command)
	for i, arg := range def.Command {
		def.Command[i] = fill(arg)
	}
	def.Dir, def.URL, def.Env, def.Headers = fill(def.Dir), fill(def.URL), fillTable(def.Env), fillTable(def.Headers)
	if unset != nil {
		slices.Sort(unset)
		return def, nil, fmt.Errorf("the environment has no %s; set it, or give a default as in ${%s:-TEXT}",
			strings.Join(slices.Compact(unset), " and no "), unset[0])
	}
	hideOwn(hidden, def)
	return def, hidden, nil
}

func lookup(env []string, name string) (value string, set bool) {
	for _, entry := range slices.Backward(env) {
		if key, value, set := strings.Cut(entry, "="); key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, set
		}
	}
	return "", false
}

func hideOwn(m secret.Mask, def config.MCP) {
	for _, value := range def.Env {
		m.Add(value)
	}
	for _, value := range def.Headers {
		_, credential, _ := strings.Cut(value, " ")
		m.Add(value)
		m.Add(credential)
	}
	if u, err := url.Parse(def.URL); err == nil {
		password, _ := u.User.Password()
		m.Add(password)
		m.Add(u.RawQuery)
		for _, values := range u.Query() {
			m.Add(values[0])
		}
	}
}
