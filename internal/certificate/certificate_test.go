package certificate

import (
	"crypto/tls"
	"crypto/x509"
	"strings"
	"testing"
)

func TestAServerNamesItselfSoThatItCanBeVerified(t *testing.T) {
	for names, want := range map[string]string{
		"other.test b":                  "b",
		"a.test B.test":                 "b.test",
		"balancer.test *.nodes.test":    "b.nodes.test",
		"balancer.test a-name-of-b.org": "a-name-of-b.org",
		"balancer.test":                 "balancer.test",
		"":                              "b",
	} {
		f := Files{current: &tls.Certificate{Leaf: &x509.Certificate{DNSNames: strings.Fields(names)}}}
		if got := f.Name([]string{"b"}, []string{"balancer.test"}); got != want {
			t.Errorf("with a certificate for %q: got %s, want %s", names, got, want)
		}
	}
}
