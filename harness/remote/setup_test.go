//go:build unix

package remote_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/probe"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// near returns a runtime whose config has these lines under [harness.box].
func near(t *testing.T, lines string, env ...string) *rig.Rig {
	bed := testbed.New(t)
	bed.Setenv(append([]string{tokenVariable + "=" + token}, env...)...)
	bed.WriteFile(filepath.Join(bed.ReinsHome, "config.toml"), "[harness.box]\ndriver = 'remote'\n"+lines)
	return rig.Open(t, bed, reins.Options{Drivers: harness.All()})
}

func keys(url, harness, dir string) string {
	return fmt.Sprintf("url = %q\ntoken_env = %q\nharness = %q\ndir = %q\n", url, tokenVariable, harness, dir)
}

func status(t *testing.T, r *rig.Rig) driver.Status {
	statuses, err := r.Probe(r.Ctx, "box")
	must(t, err)
	return statuses[0].Status
}

func (f *farSide) createToken(args ...string) string {
	secret, err := f.Command(testbed.Binary(f.t), append([]string{"tokens", "create"}, args...)...).Output()
	must(f.t, err)
	return string(secret) // with its line break, as a file would have it
}

func TestEachMisconfigurationNamesItsCauseAndFix(t *testing.T) {
	t.Parallel()
	far := newFarSide(t, loadConfig(t)+"harness.absent = { driver = 'acp', command = ['no-such-agent'] }\n[harness.box]\ndriver = 'remote'\n"+keys("http://127.0.0.1:1", "box", "/"))
	far.start()
	url := "http://" + far.addr
	var followed atomic.Bool
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/moved"):
			http.Redirect(w, r, "/target", http.StatusTemporaryRedirect)
		case r.URL.Path == "/target":
			followed.Store(true)
		default:
			http.Error(w, "you sent "+r.Header.Get("Authorization"), http.StatusNotFound)
		}
	}))
	t.Cleanup(stranger.Close)
	off := testbed.NewLink(t, far.addr)
	off.Cut(testbed.Reset)
	good := keys(url, "agent", far.Dir)

	for name, c := range map[string]struct {
		config, env string
		code        event.Code
		want        []string
	}{
		"no token":        {good, tokenVariable, event.CodeNeedsLogin, []string{"BOX_TOKEN is not set", "Set BOX_TOKEN"}},
		"wrong token":     {good, tokenVariable + "=wrong", event.CodeNeedsLogin, []string{"refuses the token in BOX_TOKEN"}},
		"two lines":       {good, tokenVariable + "=" + token + "\nmore", event.CodeNeedsLogin, []string{"more than one line"}},
		"read-only token": {good, tokenVariable + "=" + far.createToken("viewer", "--read-only"), event.CodeNeedsLogin, []string{"read-only", "full rights"}},
		"unknown harness": {keys(url, "agnet", far.Dir), "", event.CodeError, []string{"agnet", "agent", "under [harness.box]"}},
		"not installed":   {keys(url, "absent", far.Dir), "", event.CodeNotInstalled, []string{"no-such-agent", url}},
		"no folder":       {keys(url, "agent", far.Path("gone")), "", event.CodeError, []string{"gone", "`dir` under [harness.box]"}},
		"circle":          {keys(url, "box", far.Dir), "", event.CodeUnsupported, []string{"circle", "runs the harness itself"}},
		"off":             {keys("http://"+off.Addr, "agent", "/") + "patience = '1s'", "", event.CodeOverloaded, []string{"cannot be reached", "reins serve"}},
		"in the clear":    {keys("http://box.invalid", "agent", "/"), "", event.CodeError, []string{"in the clear", "allow_http = true"}},
		"no TLS there":    {keys("https://"+far.addr, "agent", "/"), "", event.CodeError, []string{"--tls-cert"}},
		"no CA":           {good + fmt.Sprintf("ca_file = %q", far.WriteFile("ca.pem", "hello")), "", event.CodeError, []string{"holds no certificate", "`ca_file`"}},
		"stranger":        {keys(stranger.URL, "agent", "/"), "", event.CodeError, []string{"not one of Reins's", "`url`"}},
		"redirect":        {keys(stranger.URL+"/moved", "agent", "/"), "", event.CodeError, []string{"redirects", "`url`"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := near(t, c.config, c.env)
			got := status(t, r)
			if mentions(t, got.Problem, c.want...); got.State == driver.Ready {
				t.Error("it is said to be ready")
			}
			failedWith(t, r.Do(r.Begin(reins.Settings{Harness: "box"}), reins.Prompt{Text: "echo hi"}), c.code, c.want...)
			if followed.Load() {
				t.Error("a redirect was followed")
			}
		})
	}
}

func TestKeysThatAreMissingOrWouldBeIgnoredAreRefused(t *testing.T) {
	t.Parallel()
	good := keys("https://box.invalid", "agent", "/work")
	for config, want := range map[string]string{
		"url = 'https://box.invalid'":                                   "config.toml:2: harness \"box\" lacks token_env, harness, dir",
		good + "args = ['--x']":                                         "config.toml:7: harness \"box\" runs under another server, so set its args in that server's",
		good + "[harness.mine]\ndriver = 'claude'\nurl = 'http://host'": "harness \"mine\" runs on this machine, so it takes no url",
	} {
		r := near(t, config)
		check := func(harness string) error {
			return r.Check(reins.Prompt{Text: "hi", Settings: reins.Settings{Harness: harness}})
		}
		mentions(t, fmt.Sprint(check("box"), check("mine")), want)
	}
}

func TestTLSWithAPrivateCAAndANamedToken(t *testing.T) {
	t.Parallel()
	issuer := httptest.NewTLSServer(nil) // for its certificate, which names loopback
	issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	must(t, err)
	far := newFarSide(t, loadConfig(t))
	cert := far.WriteFile(filepath.Join(far.Home, "cert.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})))
	far.start("--tls-cert", cert, "--tls-key", far.WriteFile(filepath.Join(far.Home, "key.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))
	config := keys("https://"+far.addr, "agent", far.Dir)

	mentions(t, status(t, near(t, config)).Problem, "unknown authority", "`ca_file`")
	mentions(t, status(t, near(t, keys("http://"+far.addr, "agent", far.Dir))).Problem, "only https")

	saved := far.WriteFile(filepath.Join(far.Home, "saved.pem"), "\ufeff"+strings.ReplaceAll(far.ReadFile(cert), "\n", "\r\n"))
	r := near(t, config+fmt.Sprintf("ca_file = %q", saved), tokenVariable+"="+far.createToken("laptop"))
	run := r.Submit(r.Begin(reins.Settings{Harness: "box"}), reins.Prompt{Text: endless})
	rig.Await[event.MessageDelta](r, run)
	must(t, far.Command(testbed.Binary(t), "tokens", "revoke", "laptop").Run())
	failedWith(t, r.Finish(run), event.CodeNeedsLogin, "refuses the token")
}

func TestTheFeaturesAreTheFarHarnesssLessTheLinks(t *testing.T) {
	t.Parallel()
	far := newFarSide(t, "harness.agent = { driver = 'codex', command = ['no-such-codex'] }")
	far.start()
	r := near(t, keys("http://"+far.addr, "agent", far.Dir))
	bench, err := probe.Open(harness.All(), harness.Evidence(), r.Bed.Env)
	must(t, err)
	box, err := bench.Subject("box")
	must(t, err)
	survey := func() (probe.Survey, map[driver.Feature]evidence.Entry) {
		surveys, err := bench.Survey(r.Ctx, []*probe.Subject{box})
		must(t, err)
		entries := map[driver.Feature]evidence.Entry{}
		for _, e := range surveys[0].Features {
			entries[e.Feature] = e
		}
		return surveys[0], entries
	}

	sheet, entries := survey()
	mentions(t, sheet.Title+sheet.Notes[0], "Codex", "files")
	for feature, want := range map[driver.Feature]string{
		driver.Steer: "supported native ", driver.HistoryInject: "supported stand_in ", driver.Cost: "unsupported  Codex reports no cost",
		driver.MCP: "unsupported  it has the other server's hub", driver.Skills: "degraded runtime only the other server's skills",
	} {
		if e := entries[feature]; !strings.HasPrefix(fmt.Sprint(e.Status, " ", e.Reach, " ", e.Reason), want) {
			t.Errorf("%s: got %+v, want %q", feature, e.Answer, want)
		}
	}
	_, err = box.Quote(r.Ctx, nil)
	mentions(t, fmt.Sprint(err), "run `reins probe agent --live` there")

	far.stop(syscall.SIGTERM)
	if sheet, _ = survey(); sheet.Count(evidence.MarkSupported) > 0 || len(sheet.Problems) != 1 {
		t.Errorf("with its server off, it has %d features and the problems %q; want none, and one", sheet.Count(evidence.MarkSupported), sheet.Problems)
	}
}
