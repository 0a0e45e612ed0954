package cli

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/api"
	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/cluster"
	"github.com/reins/reins/internal/compare"
	"github.com/reins/reins/internal/label"
	"github.com/reins/reins/internal/textfile"
)

// defaultCapacity is what fits in 8 GB, at up to 600 MB an agent.
const defaultCapacity = 8

// joining says what node a server is, if it has a database.
type joining struct {
	name, advertise, ca string
	labels              []string
	capacity            uint16
	drained             bool
	changed             func(flag string) bool
}

func (j *joining) flags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&j.name, "node", "", "in a cluster, this node's `name` (default: the host's)")
	f.StringVar(&j.advertise, "advertise", "", "the `URL` at which the other nodes reach this one (default: where it listens)")
	f.StringVar(&j.ca, "node-ca", "", "also trust the other nodes' certificates by the authorities in this PEM `file`")
	f.StringSliceVar(&j.labels, "label", nil, "a `word` that flows can ask of a node, such as gpu or region=eu (repeatable)")
	f.Uint16Var(&j.capacity, "capacity", defaultCapacity, "take this `number` of flows and scheduled prompts at once")
	f.BoolVar(&j.drained, "drained", false, "take no work until reins nodes undrain")
	completeFlag(cmd, "node-ca", completeFiles)
	j.changed = f.Changed
}

// authorities is nil for the system's alone. SSL_CERT_FILE would not do: harnesses
// inherit it, and some would then trust nothing else.
func (j joining) authorities() (*x509.CertPool, error) {
	if j.ca == "" {
		return nil, nil
	}
	text, err := textfile.Read(j.ca)
	if err != nil {
		return nil, usagef("--node-ca: %v", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM([]byte(text)) {
		return nil, usagef("--node-ca %s has no certificate in PEM form, which begins with -----BEGIN CERTIFICATE-----", j.ca)
	}
	return roots, nil
}

// node returns what the flags describe, for a server whose own URL is direct.
func (j joining) node(direct string) (n cluster.Node, _ error) {
	host, _ := os.Hostname() // the check asks for a name
	n = cluster.Node{Name: cmp.Or(j.name, host), URL: direct, Capacity: int(j.capacity), Draining: j.drained}
	if err := cluster.CheckName(n.Name); err != nil {
		return n, usagef("--node: %v", err)
	}
	for _, word := range j.labels {
		word = strings.TrimSpace(word)
		if err := label.Check(word); err != nil {
			return n, usagef("--label: %v", err)
		}
		n.Labels = append(n.Labels, word)
	}
	if j.advertise != "" {
		u, err := access.ParseURL(j.advertise)
		if err != nil {
			return n, usagef("--advertise: %v", err)
		}
		n.URL = u.Scheme + "://" + u.Host
	}
	return n, nil
}

// join makes the server a node if its runtime has a database. The context that it returns also
// ends if the node loses its name, which leave then gives as the error.
func (j joining) join(ctx context.Context, opts *api.Options, direct string) (_ context.Context, leave func(*error), _ error) {
	if backstage.Of(opts.Runtime).Process == nil {
		flags := []string{"node", "advertise", "node-ca", "label", "capacity", "drained"}
		if at := slices.IndexFunc(flags, j.changed); at >= 0 {
			return nil, nil, usagef("--%s is for a node of a cluster, which needs a database; add --database postgres://...", flags[at])
		}
		return ctx, func(*error) {}, nil
	}
	node, err := j.node(direct)
	if err != nil {
		return nil, nil, err
	}
	if err := opts.Gate.AllowURL(node.URL); err != nil {
		return nil, nil, usagef("--advertise: %v", err)
	}
	node.Version, node.Scripted = opts.Version, opts.Cast != nil
	harnesses := opts.Runtime.Harnesses()
	if node.Scripted {
		harnesses = opts.Cast.Names
	}
	member, err := cluster.Join(ctx, opts.Runtime, cluster.Options{
		Node: node, Harnesses: harnesses, Probe: readiness(opts.Runtime, opts.Cast), Busy: comparing(opts.Arena), Logger: opts.Logger,
	})
	if err != nil {
		return nil, nil, err
	}
	opts.Node = member
	opts.Gate.TrustPeers(member.Trusts)
	opts.Logger.Info("joined the cluster", "node", node.Name, "url", node.URL, "harnesses", member.Self().Harnesses)

	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(member.Context(), cancel)
	return ctx, func(err *error) {
		member.Leave()
		if lost := context.Cause(member.Context()); errors.Is(lost, reins.ErrNameTaken) {
			*err = lost
		}
	}, nil
}

func readiness(rt *reins.Runtime, cast *api.Cast) cluster.Probe {
	return func(ctx context.Context, harness string) driver.State {
		if cast != nil && !cast.Installed(harness) {
			return driver.NotInstalled
		}
		statuses, err := rt.Probe(ctx, harness)
		if err != nil {
			return driver.Broken
		}
		return statuses[0].State
	}
}

// comparing reports whether a comparison is going on, which has no run during its checks.
func comparing(arena *compare.Arena) func() bool {
	return func() bool {
		all, _ := arena.List() // none can be going on in a folder that cannot be read
		return slices.ContainsFunc(all, func(c compare.Comparison) bool { return !c.State.Ended() })
	}
}
