package mount

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/tool"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func start(tb testing.TB, bed *testbed.Bed, name string, def config.MCP) *Server {
	return startWith(tb, name, def, Options{Dir: bed.Dir, Env: bed.Env})
}

func startWith(tb testing.TB, name string, def config.MCP, opts Options) *Server {
	s := Start(name, def, opts)
	tb.Cleanup(func() {
		if err := s.Close(context.Background()); err != nil {
			tb.Error(err)
		}
	})
	return s
}

func listing(s *Server) *Listing {
	<-s.Ready()
	return s.Listing()
}

func mustList(tb testing.TB, s *Server) *Listing {
	tb.Helper()
	l := listing(s)
	if l.Err != nil {
		tb.Fatal(l.Err)
	}
	return l
}

func toolNames(l *Listing) []string {
	var names []string
	for _, t := range l.Tools {
		names = append(names, t.Name)
	}
	return names
}

// toolNamed takes a name without its area.
func toolNamed(s *Server, name string) tool.Tool {
	l := listing(s)
	if i := slices.Index(toolNames(l), l.Area+"_"+name); i >= 0 {
		return l.Tools[i]
	}
	panic(fmt.Sprintf("there is no %s among %v; the listing's error is %v", name, toolNames(l), l.Err))
}

func call(ctx context.Context, s *Server, name, args string) (tool.Result, error) {
	return toolNamed(s, name).Handler(ctx, tool.Call{Args: json.RawMessage(args)})
}

func mustCall(tb testing.TB, s *Server, name, args string) tool.Result {
	tb.Helper()
	result, err := call(tb.Context(), s, name, args)
	if err != nil {
		tb.Fatalf("%s: %v", name, err)
	}
	return result
}

// wantError also fails if the error shows a secret, as all in these tests start alike.
func wantError(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "sk-") {
			tb.Errorf("error = %v, want %q in it and no secret", err, part)
		}
	}
}

var validName = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)+$`)

func checkName(t *testing.T, name string) {
	t.Helper()
	if !validName.MatchString(name) || len(name) > 40 {
		t.Errorf("%q is not a name that every harness carries", name)
	}
}
