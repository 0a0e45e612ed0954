// Package certificate serves a TLS certificate from files that may be renewed.
package certificate

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/internal/textfile"
)

// Files are a certificate chain and its key, in PEM.
type Files struct {
	chainPath, keyPath string
	log                *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	// chain and key are the texts of current.
	chain, key string
	// complaint is the latest, so that it is logged once.
	complaint string
}

// Open reads the files, which must be sound for now.
func Open(chainPath, keyPath string, log *slog.Logger) (*Files, error) {
	f := &Files{chainPath: chainPath, keyPath: keyPath, log: log}
	return f, f.load()
}

// Get is for [tls.Config.GetCertificate]. It reads the files for each handshake, which
// costs little beside one, and so sees any way of renewing them. While they are
// unsound, as between the writing of one and of the other, it keeps to what it had.
func (f *Files) Get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch err := f.load(); {
	case err == nil:
		f.complaint = ""
	case err.Error() != f.complaint:
		f.complaint = err.Error()
		f.log.Error("keeping the old certificate", "error", err)
	}
	return f.current, nil
}

func (f *Files) load() error {
	chain, err := textfile.Read(f.chainPath)
	if err != nil {
		return fmt.Errorf("reading the certificate: %w", err)
	}
	key, err := textfile.Read(f.keyPath)
	if err != nil {
		return fmt.Errorf("reading the certificate's key: %w", err)
	}
	if f.current != nil && chain == f.chain && key == f.key {
		return nil
	}
	pair, err := parse(chain, key)
	if err != nil {
		return fmt.Errorf("the certificate %s with the key %s: %w", f.chainPath, f.keyPath, err)
	}
	f.current, f.chain, f.key = &pair, chain, key
	if expires := pair.Leaf.NotAfter; time.Now().After(expires) {
		f.log.Error("the certificate has expired, and clients will refuse it; renew the file", "file", f.chainPath, "expired", expires)
	} else {
		f.log.Info("read the certificate", "file", f.chainPath, "expires", expires)
	}
	return nil
}

func parse(chain, key string) (tls.Certificate, error) {
	pair, err := tls.X509KeyPair([]byte(chain), []byte(key))
	switch {
	case err == nil:
		return pair, nil
	case strings.Contains(key, "ENCRYPTED"):
		return pair, errors.New("the key has a passphrase; write it without one, with `openssl pkey -in KEY -out NEW`")
	}
	return pair, fmt.Errorf("%s; both must be PEM, with the server's own certificate first", strings.TrimPrefix(err.Error(), "tls: "))
}

// Covers reports whether the certificate is good for a host.
func (f *Files) Covers(host string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.current.Leaf.VerifyHostname(host) == nil
}

// Name returns the first of the hosts that the certificate is good for, or else
// a host that it is good for, or else the first. Those that may be a load
// balancer's come last.
func (f *Files) Name(hosts, public []string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	leaf, first := f.current.Leaf, hosts[0]
	var own []string
	for _, name := range leaf.DNSNames {
		// One that several machines share has a wildcard, or each one's name in full.
		if name = strings.ToLower(name); strings.HasPrefix(name, "*.") || strings.HasPrefix(name, first+".") {
			_, domain, _ := strings.Cut(name, ".")
			own = append([]string{first + "." + domain}, own...)
		} else {
			own = append(own, name)
		}
	}
	for _, ip := range leaf.IPAddresses {
		own = append(own, ip.String())
	}
	own = slices.DeleteFunc(own, func(name string) bool { return slices.Contains(public, name) })
	for _, host := range slices.Concat(hosts, own, public) {
		if leaf.VerifyHostname(host) == nil {
			return host
		}
	}
	return first
}
