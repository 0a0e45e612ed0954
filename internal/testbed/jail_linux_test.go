package testbed

import (
	"net"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/proc"
)

func TestSafetyLoopbackIsTheOnlyNetwork(t *testing.T) {
	Isolated(t)
	interfaces, err := net.Interfaces()
	must(t, err)
	for _, i := range interfaces {
		if up, loopback := i.Flags&net.FlagUp != 0, i.Flags&net.FlagLoopback != 0; up != loopback {
			t.Errorf("interface %s is %v", i.Name, i.Flags)
		}
	}
}

func TestSafetyTestsRunAsTheirUser(t *testing.T) {
	Isolated(t)
	me, err := user.Current()
	must(t, err)
	if want := os.Getenv("REINS_TEST_USER"); want != "" && me.Username != want {
		t.Errorf("user = %s, want %s", me.Username, want)
	}
	status, err := os.ReadFile("/proc/self/status")
	must(t, err)
	if got, want := strings.Contains(string(status), "CapPrm:\t0000000000000000"), me.Uid != "0"; got != want {
		t.Errorf("without capabilities = %v, want %v for %s", got, want, me.Username)
	}
}

func TestSafetyEnvironmentIsScrubbed(t *testing.T) {
	t.Setenv("SOME_API_KEY", "dummy")
	bed := New(t)
	if slices.Contains(bed.Env, "SOME_API_KEY=dummy") || !slices.Contains(bed.Env, "HOME="+bed.Home) {
		t.Errorf("Env = %q, want the bed's HOME and no key", bed.Env)
	}
	// Both are on the PATH of whoever runs these tests.
	for _, program := range []string{"go", "chown"} {
		if path, err := proc.Find(program, bed.Env); err == nil {
			t.Errorf("%s is on the PATH", path)
		}
	}
}

func TestProcessLeftBehindFailsTheTest(t *testing.T) {
	defer func(was time.Duration) { patience = was }(patience)
	patience = 0
	for name, hide := range map[string]func(*exec.Cmd){
		"in another folder":      func(cmd *exec.Cmd) { cmd.Dir = "/" },
		"without an environment": func(cmd *exec.Cmd) { cmd.Env = []string{} },
	} {
		r := &recorder{TB: t}
		bed := New(r)
		cmd := bed.Command("sleep", "300")
		hide(cmd)
		must(t, cmd.Start())
		for !slices.Contains(bed.Processes(), Process{cmd.Process.Pid, cmd.String()}) {
			time.Sleep(time.Millisecond) // the kernel shows its arguments late in exec
		}
		bed.AwaitNoProcesses()
		if err := cmd.Wait(); err == nil || len(r.reports) != 1 || !strings.Contains(r.reports[0], "sleep 300") {
			t.Errorf("%s: exit = %v and reports = %q, want it killed and named", name, err, r.reports)
		}
	}
}
