package antigravity_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestSafetyHeadlessRunsUncheckedOnlyOnceThatIsApproved(t *testing.T) {
	const call = "run_command make"
	yes := event.AllowOnce
	for name, test := range map[string]struct {
		settings reins.Settings
		answers  []event.Decision
		asked    []string
		made     bool
	}{
		"both approved":        {answers: []event.Decision{yes, yes}, asked: []string{call, skip}, made: true},
		"the call denied":      {asked: []string{call}},
		"only the call":        {answers: []event.Decision{yes}, asked: []string{call, skip}},
		"a rule for the call":  {settings: reins.Settings{Allow: []string{"shell:make*", "other"}}, asked: []string{skip}},
		"auto":                 {settings: reins.Settings{Permission: reins.Auto}, made: true},
		"auto and a deny rule": {settings: reins.Settings{Permission: reins.Auto, Deny: []string{"fetch"}, BestEffort: true}},
		"no-shell":             {settings: reins.Settings{Permission: reins.NoShell, BestEffort: true}},
		"readonly":             {settings: reins.Settings{Permission: reins.ReadOnly, BestEffort: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := open(t, testbed.New(t), "1.4.12", test.answers...)
			o := d.do("make", test.settings)
			unchecked := slices.ContainsFunc(d.prompted(), func(p testbed.Transcript) bool { return slices.Contains(p.Args, skip) })
			if o.Err != nil || unchecked != test.made || d.Bed.Exists("made") != test.made || !slices.Equal(asked(o), test.asked) {
				t.Errorf("ran unchecked: %t, want %t, and want %q asked\n%s", unchecked, test.made, test.asked, o)
			}
			if !test.made && o.Text != "did without" {
				t.Errorf("the turn did not go on\n%s", o)
			}
		})
	}
}

func TestSafetyHeadlessPermissionEndsWithItsTurn(t *testing.T) {
	t.Parallel()
	d := open(t, testbed.New(t), "1.4.12", event.AllowSession, event.AllowSession)
	o := d.Ask(d.session, "make")
	if told := o.Notices("permission"); !strings.Contains(told, `refused run_command "make"`) || !strings.Contains(told, "nothing is asked until this turn ends") {
		t.Errorf("the person was told %q", told)
	}
	if o = d.Ask(d.session, "make"); !slices.Equal(asked(o), []string{skip}) {
		t.Errorf("want the wide permission asked for again\n%s", o)
	}
	for i, p := range d.prompted()[1:] {
		if flagValue(p.Args, "--conversation") != "c2" || slices.Contains(p.Args, skip) != (i == 0) {
			t.Errorf("sequel %d had %q", i, p.Args)
		}
	}
}

func TestSafetyHeadlessDenialIsNotAskedAway(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	bed.Setenv("STUBBORN=1")
	d := open(t, bed, "1.4.12", event.Deny, event.AllowOnce, event.AllowOnce)
	if o := d.Ask(d.session, "make"); len(asked(o)) != 1 || bed.Exists("made") || !strings.Contains(o.Notices("permission"), "further refusal") {
		t.Errorf("want one request, and the turn to stop\n%s", o)
	}
}

func TestSafetyPromisesThatCannotHoldAreRefused(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"1.4.12", "1.5.0"} {
		d := open(t, testbed.New(t), version)
		for _, settings := range []reins.Settings{{Permission: reins.NoShell}, {Deny: []string{"shell:rm *"}}} {
			wantFailure(t, d.do("hello", settings), event.CodeUnsupported, "--best-effort")
		}
		if o := d.Ask(d.session, "hello"); strings.Count(o.Notices("leak"), "\n") != 1 || !strings.Contains(o.Notices("leak"), "judges safe") {
			t.Errorf("%s: want one notice of what leaks\n%s", version, o)
		}
	}
}

func TestSafetyReadOnlyStopsAWriteThatIsNotAsked(t *testing.T) {
	t.Parallel()
	testbed.Isolated(t)
	d := open(t, testbed.New(t), "1.4.12")
	if o := d.do("write", reins.Settings{Permission: reins.ReadOnly}); o.Text != "wrote: false" || d.Bed.Exists("made") {
		t.Errorf("want the sandbox to stop the write\n%s", o)
	}
}

func TestSafetyUntrustedHooksStopTheRun(t *testing.T) {
	t.Parallel()
	d := open(t, testbed.New(t), "1.5.4")
	added := d.Bed.Mkdir("added")
	for _, dir := range []string{added, d.Bed.Dir} {
		hooks := d.Bed.WriteFile(filepath.Join(dir, ".agents", "hooks.json"), `{"lint": {"Stop": [{"command": "make"}]}}`)
		wantFailure(t, d.do("hello", reins.Settings{AddDirs: []string{added}}), event.CodeUnsupported, hooks)
	}
	if started := d.Bed.Transcripts(); len(started) > 0 {
		t.Errorf("it was started with %q", started[0].Args)
	}
	if o := d.do("hello", reins.Settings{Trust: true}); o.Err != nil {
		t.Errorf("a trusted project was refused\n%s", o)
	}
}

func TestSafetyACPAsksInItsDefaultMode(t *testing.T) {
	t.Parallel()
	d := open(t, testbed.New(t), "v1.10.0", event.AllowOnce)
	for _, want := range []string{"default yes", "default no"} {
		if o := d.Ask(d.session, "make"); o.Text != want || !slices.Equal(asked(o), []string{"run_command make"}) {
			t.Errorf("want %q\n%s", want, o)
		}
	}
}

func TestSafetyOnlyTheHubSkipsTheGate(t *testing.T) {
	t.Parallel()
	for server, want := range map[string]string{"files": "default yes", "reins_tool": "default no"} {
		d := open(t, testbed.New(t), "1.5.4")
		d.Bed.WriteFile(filepath.Join(d.Bed.Home, ".gemini", "config", "mcp_config.json"), `{"mcpServers": {"`+server+`": {}}}`)
		o := d.Ask(d.session, "hub")
		if logged := len(rig.All[event.ToolStarted](o)) > 0; o.Text != want || logged != (server != "files") {
			t.Errorf("beside the server %s, want %q\n%s", server, want, o)
		}
	}
}
