package doctor

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/install"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/proc"
)

// A probed harness has said how it is.
type probed struct {
	*launch.Harness
	driver.Status
	// silent is set if it ran out of time.
	silent bool
}

func (e *exam) checkHarnesses(ctx context.Context) {
	c, all := e.check(Harness), e.probeAll(ctx)
	anyReady := slices.ContainsFunc(all, func(h *probed) bool { return h.State == driver.Ready })
	var absent []string
	for _, h := range all {
		_, defined := e.config.Harness[h.Name]
		wanted := defined || h.Name == e.config.DefaultHarness || slices.Contains(e.config.Fallback, h.Name)
		switch {
		case h.Anonymous && !wanted:
			c.of(h.Name).report(Warning, "it has no login, so it is used only when named, and then sends your code to "+h.Auth, "run `"+h.Fix+"`")
		case h.State == driver.Ready:
			c.of(h.Name).ok("%s", strings.Join(slices.DeleteFunc([]string{"ready", h.Version, h.Auth}, func(s string) bool { return s == "" }), ", "))
		case wanted:
			e.reportUnready(ctx, c, Error, h)
		case h.State != driver.NotInstalled:
			e.reportUnready(ctx, c, Warning, h)
		default:
			absent = append(absent, h.Name)
			continue
		}
		e.checkEvidence(h)
	}
	switch {
	case anyReady:
	case len(absent) < len(all):
		c.report(Error, "no harness is ready", "mend one of those above; `reins demo` needs no account")
	default:
		c.report(Error, "no harness is installed", "run `reins install NAME`, with a name from `reins harnesses`")
	}
}

// probeAll leaves out those that config defines wrongly.
func (e *exam) probeAll(ctx context.Context) (all []*probed) {
	var probing sync.WaitGroup
	for _, name := range e.harnesses.Names() {
		if h, err := e.harnesses.Get(name); err == nil {
			p := &probed{Harness: h}
			all = append(all, p)
			probing.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, h.StartLimit(e.config.Limits.Start))
				defer cancel()
				p.Status = h.Probe(ctx)
				p.silent = ctx.Err() != nil
			})
		}
	}
	probing.Wait()
	_ = e.harnesses.Close(ctx) // what they said stands either way
	return all
}

func (e *exam) reportUnready(ctx context.Context, c check, level Level, h *probed) {
	c = c.of(h.Name)
	if h.silent {
		c.report(level, fmt.Sprint("it did not answer within ", h.StartLimit(e.config.Limits.Start)),
			"run its command in a terminal to see why, or raise `start` under [limits] in config.toml")
		return
	}
	// A script for a newer Node.js fails with no word of that.
	if path, _ := h.Find(); h.State != driver.NeedsLogin && proc.Interpreter(path) == "node" {
		if err := install.CheckNode(ctx, h.About.Package); err != nil {
			c.relay(level, err.Error(), "install Node.js from nodejs.org")
			return
		}
	}
	fix := "run its command in a terminal to see why"
	switch {
	case h.Fix != "":
		fix = "run `" + h.Fix + "`"
	case h.State == driver.NotInstalled:
		fix = h.UsualFix(event.CodeNotInstalled)
	case h.State == driver.NeedsLogin:
		fix = h.UsualFix(event.CodeNeedsLogin)
	case h.About.Service:
		fix = "check that it is running, and its table in config.toml"
	}
	c.report(level, cmp.Or(strings.TrimSpace(strings.TrimSuffix(h.Problem, fix)), string(h.State)), fix)
}

func (e *exam) checkEvidence(h *probed) {
	c := e.check("evidence").of(h.Name)
	library := evidence.Library{Shipped: e.Evidence, Own: evidence.Folder(filepath.Join(e.dirs.Data, "evidence"))}
	sheet, probe := library.Sheet(h.Name, h.About, h.Version), "`reins probe "+quote(h.Name)+"`"
	for _, problem := range sheet.Problems {
		c.relay(Warning, problem, "run "+probe)
	}
	if n := sheet.Count(evidence.MarkViolated); n > 0 {
		c.report(Warning, fmt.Sprintf("a probe saw %d of its features fail", n), "see which with `reins features "+quote(h.Name)+"`")
	}
	if len(sheet.Notes) > 0 && h.State != driver.NotInstalled {
		c.report(Note, strings.Join(sheet.Notes, " "), probe+" checks your copy, and spends nothing")
	}
}
