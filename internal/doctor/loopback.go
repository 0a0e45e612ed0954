package doctor

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/internal/proc"
)

// checkLoopback tries the way by which harnesses reach the hub.
func (e *exam) checkLoopback() {
	c := e.check("loopback")
	if err := callSelf(); err != nil {
		c.report(Error, fmt.Sprintf("harnesses cannot reach the hub: %v", err), "bring up the loopback interface, and let the firewall pass 127.0.0.1")
		return
	}
	proxy, hosts := e.proxied()
	if len(hosts) == 0 {
		c.ok("127.0.0.1 can be reached")
		return
	}
	list := strings.Join(hosts, ",")
	c.report(Warning, fmt.Sprintf("%s names a proxy, and NO_PROXY lacks %s. Reins exempts its own hub, "+
		"but calls to a local model or to `reins serve` may go to the proxy", proxy, list),
		"add "+list+" to both NO_PROXY and no_proxy")
}

func callSelf() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	conn, err := net.DialTimeout("tcp", listener.Addr().String(), 5*time.Second)
	if err != nil {
		return err
	}
	return conn.Close()
}

// proxied returns the variable that names a proxy, whose value may hold a password,
// and the names of this machine that are not exempt from it.
func (e *exam) proxied() (variable string, hosts []string) {
	proxies := []string{"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY", "https_proxy", "HTTPS_PROXY"}
	i := slices.IndexFunc(proxies, func(name string) bool { return proc.Getenv(e.env, name) != "" })
	if i < 0 {
		return "", nil
	}
	lower, upper := proc.Getenv(e.env, "no_proxy"), proc.Getenv(e.env, "NO_PROXY")
	for _, host := range []string{"127.0.0.1", "localhost"} {
		// Programs differ in which spelling they prefer.
		if !exempts(cmp.Or(lower, upper), host) || !exempts(cmp.Or(upper, lower), host) {
			hosts = append(hosts, host)
		}
	}
	return proxies[i], hosts
}

func exempts(list, host string) bool {
	names := strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' })
	return slices.Contains(names, "*") || slices.Contains(names, host)
}
