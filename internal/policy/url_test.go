package policy

import (
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

func TestFetchAllowRules(t *testing.T) {
	p := Policy{Allow: rules(t, "fetch:a.test", "fetch:*.b.test", "fetch:https://c.test/docs", "fetch:d.test/x/*", "fetch:[::1]:81")}
	expect(t, p, event.Fetch, Allow,
		"https://a.test", "HTTP://A.Test.:8080/x?y#z", "https://x.y.b.test/", "https://c.test/docs", "https://c.test:443/docs/a?b",
		"https://d.test/x/y/z", "http://[0::1]:81/")
	expect(t, p, event.Fetch, Ask,
		"https://a.test@evil.test", "https://a.test:x@evil.test", `https://evil.test\@a.test`, "https://a.test.evil.test",
		"https://evila.test", "https://sub.a.test", "https://evil.test/a.test", "https://evil.test#.b.test", "https://evil.test?.b.test",
		"https://evilb.test", "https://b.test", "file://a.test/x", "a.test", "http://c.test/docs", "https://c.test:444/docs",
		"https://c.test/docs2", "https://c.test/docs/../x", "https://c.test/docs/%2e%2e/x", "https://d.test/xy", "http://[::1]:82/")
}

func TestFetchDenyRules(t *testing.T) {
	p := Policy{Permission: driver.Auto, Deny: rules(t, "fetch:https://a.test", "fetch:b.test/admin", "fetch:192.0.2.1")}
	expect(t, p, event.Fetch, Deny,
		"https://a.test", "http://A.TEST.:81", "https://ok.test@a.test", "https://ａ.test", "https://%61.test", "https:a.test", "a.test",
		" https://a.test", "https://a.test../", "https://b.test//Admin/x", "https://b.test/%61dmin", "https://b.test/x/../admin",
		"http://192.0.2.1", "http://3221225985", "http://0xc0000201", "http://192.0.513", "http://[::ffff:192.0.2.1]")
	expect(t, p, event.Fetch, Allow, "https://a.test@ok.test", "https://ok.test/a.test", "https://b.test/administrator", "http://192.0.2.2")
}
