package testbed

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
)

func TestMain(m *testing.M) { Main(m, unpinned{}) }

// unpinned is a driver whose harness can never be installed.
type unpinned struct{ driver.Driver }

func (unpinned) Describe() driver.Description { return driver.Description{Name: "unpinned"} }

// A recorder keeps what a test would have reported.
type recorder struct {
	testing.TB
	reports []string
}

func (r *recorder) report(kind, format string, args []any) {
	r.reports = append(r.reports, kind+": "+fmt.Sprintf(format, args...))
}

func (r *recorder) Errorf(format string, args ...any) { r.report("error", format, args) }
func (r *recorder) Fatalf(format string, args ...any) { r.report("fatal", format, args) }
func (r *recorder) Skipf(format string, args ...any)  { r.report("skip", format, args) }
func (*recorder) Skip(...any)                         {}

func TestRealSaysWhyItSkipsAndFailsInCI(t *testing.T) {
	for ci, kind := range map[string]string{"": "skip", "true": "fatal"} {
		t.Setenv("CI", ci)
		r := &recorder{TB: t}
		Real(r, unpinned{})
		if want := kind + ": the real unpinned cannot run here: it has no pinned package"; !slices.Contains(r.reports, want) {
			t.Errorf("with CI=%q, reports = %q, want %q", ci, r.reports, want)
		}
	}
}

func TestBedIsAnEmptyRepositoryThatIsRemoved(t *testing.T) {
	var bed *Bed
	t.Run("use", func(t *testing.T) {
		bed = New(t)
		if got := Snapshot(t, bed.Home, bed.Dir, bed.ReinsHome); len(got) != 0 {
			t.Errorf("a new bed holds %q", got)
		}
		if out, err := bed.Command("git", "commit", "--allow-empty", "-m", "first").CombinedOutput(); err != nil {
			t.Errorf("git commit: %v\n%s", err, out)
		}
		must(t, os.Chmod(filepath.Dir(bed.WriteFile("locked/file", "")), 0o500))
	})
	if bed.Exists(bed.root) {
		t.Errorf("%s is still there", bed.root)
	}
}

func TestSnapshotSeesEveryKindOfChange(t *testing.T) {
	bed := New(t)
	file := bed.WriteFile("a/file", "one")
	for _, step := range []struct {
		name   string
		change func() error
	}{
		{"content", func() error { return os.WriteFile(file, []byte("two"), 0) }},
		{"empty file", func() error { return os.WriteFile(file+"2", nil, 0o644) }},
		{"removal", func() error { return os.Remove(file + "2") }},
		{"mode", func() error { return os.Chmod(file, 0o400) }},
	} {
		before := Snapshot(t, bed.Dir, bed.Path("missing"))
		must(t, step.change())
		if cmp.Equal(before, Snapshot(t, bed.Dir)) {
			t.Errorf("%s: the snapshot did not change", step.name)
		}
	}
}

var asker = Fake("asker", func(p *Peer) {
	question := p.Expect("ask")
	answer := p.Call("confirm", map[string]string{"word": question.Text("params.words.1")})
	p.Trickle("a banner")
	p.Reply(question, map[string]any{"start": p.Start, "args": p.Args, "answer": answer.Get("result")})
})

func TestFakeFollowsItsScriptAndRecords(t *testing.T) {
	bed := New(t)
	for start := 1; start <= 2; start++ {
		p, err := bed.Harness(asker...).Start(t.Context(), driver.Command{Args: []string{"--flag"}})
		must(t, err)
		fmt.Fprintln(p, "not JSON")
		fmt.Fprintln(p, `{"id":7,"method":"ask","params":{"words":["a","b"]}}`)
		fmt.Fprintln(p, `{"id":"fake-1","result":true}`)
		must(t, p.Close())
		got, _ := io.ReadAll(p)
		must(t, p.Wait())
		want := fmt.Sprintf(`{"jsonrpc":"2.0","id":"fake-1","method":"confirm","params":{"word":"b"}}
a banner
{"jsonrpc":"2.0","id":7,"result":{"answer":true,"args":["--flag"],"start":%d}}
`, start)
		if diff := cmp.Diff(want, string(got)); diff != "" {
			t.Errorf("output (-want +got):\n%s", diff)
		}
	}
	if got := bed.Transcripts(); len(got) != 2 || !slices.Equal(got[1].Args, []string{"--flag"}) || len(got[1].Received) != 3 {
		t.Errorf("transcripts = %s, want two of --flag and three lines", got)
	}
	if got := bed.Received("ask"); len(got) != 2 || got[0].Text("id") != "7" {
		t.Errorf("received %s, want the question twice", got)
	}
}

func TestMCPServerMarksOnlyWhenCalled(t *testing.T) {
	bed := New(t)
	command := MCPServer(bed.Path("marker"))
	for _, step := range []struct{ method, path, want string }{
		{"server/discover", "error.code", "-32601"},
		{"initialize", "result.protocolVersion", "2025-11-25"},
		{"tools/list", "result.tools.0.name", MCPTool},
		{"tools/call", "result.content.0.text", "marked"},
	} {
		cmd := bed.Command(command[0], command[1:]...)
		cmd.Stdin = strings.NewReader(`{"id":1,"method":"` + step.method + `","params":{"protocolVersion":"2025-11-25"}}`)
		out, err := cmd.Output()
		must(t, err)
		if got := Message(out).Text(step.path); got != step.want {
			t.Errorf("%s: %s = %q, want %q", step.method, step.path, got, step.want)
		}
		if got, want := bed.Exists("marker"), step.method == "tools/call"; got != want || !bed.Exists("marker.started") {
			t.Errorf("%s: marked = %v, want %v and a mark of the start", step.method, got, want)
		}
	}
}

func TestLoadagentIsBuiltOnDemand(t *testing.T) {
	cmd := New(t).Command(Loadagent(t)[0])
	cmd.Stdin = strings.NewReader(`{"id":1,"method":"initialize"}` + "\n")
	out, err := cmd.Output()
	must(t, err)
	if got := Message(out).Text("result.agentInfo.name"); got != "loadagent" {
		t.Errorf("the agent's name = %q, want loadagent", got)
	}
}
