package mount

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/reins/reins/internal/config"
)

// expand fills in def's ${NAME} and ${NAME:-TEXT}. It also returns the values
// that no message may show.
func expand(def config.MCP, env []string) (config.MCP, secrets, error) {
	reference := regexp.MustCompile(`\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)
	hidden := secretsIn(env)
	var unset []string
	fill := func(text string) string {
		return reference.ReplaceAllStringFunc(text, func(ref string) string {
			name, fallback, optional := strings.Cut(ref[len("${"):len(ref)-1], ":-")
			value, set := lookup(env, name)
			if !set && !optional {
				unset = append(unset, name)
			}
			hidden.add(value, "${"+name+"}")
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
	hidden.addOwn(def)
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

// secrets map a value to what is shown in its place.
type secrets map[string]string

const (
	mask = "[hidden]"
	// minSecret spares values such as "1", which are part of any text.
	minSecret = 4
)

// secretsIn returns the values of the variables whose names give them away.
func secretsIn(env []string) secrets {
	s := secrets{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		for _, sign := range []string{"KEY", "TOKEN", "SECRET", "PASSWORD"} {
			if strings.Contains(strings.ToUpper(name), sign) {
				s.add(value, "${"+name+"}")
			}
		}
	}
	return s
}

func (s secrets) addOwn(def config.MCP) {
	for _, value := range def.Env {
		s.add(value, mask)
	}
	for _, value := range def.Headers {
		_, credential, _ := strings.Cut(value, " ")
		s.add(value, mask)
		s.add(credential, mask)
	}
	if u, err := url.Parse(def.URL); err == nil {
		password, _ := u.User.Password()
		s.add(password, mask)
		s.add(u.RawQuery, mask)
		for _, values := range u.Query() {
			s.add(values[0], mask)
		}
	}
}

func (s secrets) add(value, shown string) {
	if value = strings.TrimSpace(value); len(value) >= minSecret {
		s[value] = max(s[value], shown) // the same in whatever order they come
	}
}

func (s secrets) hide(text string) string {
	var pairs []string
	// The longest goes first, as one value may begin with another.
	for _, value := range slices.SortedFunc(maps.Keys(s), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, value, s[value])
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
