// Package noproxy keeps a harness's calls to Reins from the user's proxy, which
// could not deliver them, and would learn their secrets.
package noproxy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
)

// Env is [Exempt] if a variable names a proxy. Otherwise it sets none, or Python
// would stop using the system's.
func Env(h driver.Harness, host string) []string {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		if h.Getenv(name) != "" || h.Getenv(strings.ToLower(name)) != "" {
			return Exempt(h, host)
		}
	}
	return nil
}

// Exempt returns the variables that exempt host. Programs differ in which spelling
// they prefer, so each keeps its own list, or else takes the other's.
func Exempt(h driver.Harness, host string) (env []string) {
	for _, names := range [][2]string{{"NO_PROXY", "no_proxy"}, {"no_proxy", "NO_PROXY"}} {
		exempt := cmp.Or(h.Getenv(names[0]), h.Getenv(names[1]))
		if exempt != "*" && !slices.Contains(strings.Split(exempt, ","), host) {
			exempt = strings.TrimPrefix(exempt+","+host, ",")
		}
		env = append(env, names[0]+"="+exempt)
	}
	return env
}
