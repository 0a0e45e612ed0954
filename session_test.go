package reins_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestBadInputIsRefusedWithTheFix(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{name: "alpha"})
	with := func(settings reins.Settings) reins.Prompt { return reins.Prompt{Text: "go", Settings: settings} }
	for want, p := range map[string]reins.Prompt{
		"the prompt is empty":    {Text: " \n"},
		`did you mean "alpha"`:   on("alhpa", "go"),
		"readonly":               with(reins.Settings{Permission: "sometimes"}),
		"use agent, plan or":     with(reins.Settings{Mode: "chat"}),
		"shel":                   with(reins.Settings{Deny: []string{"shel:rm"}}),
		"is not a folder":        with(reins.Settings{AddDirs: []string{r.Bed.Path("none")}}),
		"not a JSON Schema":      {Text: "go", Schema: []byte("{")},
		"a misplaced array":      {Text: "go", Schema: []byte("[]")},
		"schema cannot be used":  {Text: "go", Schema: []byte(`{"$ref":"other.json"}`)},
		"leave it zero for none": {Text: "go", Timeout: -1},
	} {
		_, err := s.Submit(r.Ctx, p)
		if is(t, err, reins.ErrInvalid); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
	}
	for want, p := range map[string]reins.Prompt{
		"8 MiB":       {Text: strings.Repeat("x", reins.MaxPromptBytes+1)},
		"limit of 20": {Text: "go", Attachments: make([]reins.Attachment, reins.MaxAttachments+1)},
		"20 MiB":      {Text: "go", Attachments: []reins.Attachment{{Data: make([]byte, reins.MaxAttachmentBytes+1)}}},
	} {
		failure, _ := errors.AsType[*reins.Error](r.Check(p))
		equal(t, "code", failure.Code, event.CodeTooLarge)
		holds(t, failure.Message, want)
	}
	equal(t, "events", must(s.Info(r.Ctx)).LastSeq, 0)
}

func TestSessionsAreNamedListedAndSearched(t *testing.T) {
	r, first := stage(t, reins.Options{}, &puppet{})
	elsewhere := r.Bed.Mkdir("elsewhere")
	named := must(r.NewSession(r.Ctx, reins.SessionOptions{Name: "fix it", Dir: elsewhere}))
	_, err := r.NewSession(r.Ctx, reins.SessionOptions{Name: "fix it"})
	is(t, err, reins.ErrNameTaken)
	_, err = r.NewSession(r.Ctx, reins.SessionOptions{Name: first.ID()})
	is(t, err, reins.ErrInvalid)
	_, err = r.Session(r.Ctx, "none")
	is(t, err, reins.ErrNotFound)

	r.Ask(r.Find("fix it"), "Mend the\n\"parser\" 解析器")
	r.Ask(first, "Test the lexer")
	titles := func(q reins.SessionQuery) (titles []string) {
		for _, info := range must(r.Sessions(r.Ctx, q)) {
			titles = append(titles, info.Title)
		}
		return titles
	}
	both := []string{"Test the lexer", `Mend the "parser" 解析器`}
	for q, want := range map[reins.SessionQuery][]string{
		{}:                       both,
		{Limit: 1}:               both[:1],
		{Dir: elsewhere}:         both[1:],
		{Search: "THE"}:          both,
		{Search: `mend "parser`}: both[1:],
		{Search: "解析"}:           both[1:],
		{Search: "mend\x00the"}:  both[1:],
		{Search: "lexer mend"}:   nil,
		{Search: "% OR *"}:       nil,
	} {
		equal(t, fmt.Sprintf("%+v", q), titles(q), want)
	}
	is(t, named.Delete(r.Ctx), nil)
	equal(t, "after the delete", titles(reins.SessionQuery{Search: "the"}), both[:1])
}

func TestMessagesFoldTheLog(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{prompt: func(_ context.Context, _ *conn, t *driver.Turn) error {
		say(t, "Let me see.")
		t.Emit(event.ToolStarted{ID: "t", Kind: event.Shell, Command: "make", Input: []byte(`{"cmd":"make"}`)})
		t.Emit(event.ToolCompleted{ID: "t", Output: "no rule", ExitCode: new(2)})
		say(t, "It fails.")
		return nil
	}})
	r.Ask(s, "Build it")
	var got []string
	for _, m := range must(s.Messages(r.Ctx)) {
		if m.Tool != nil {
			m.Text = fmt.Sprintf("%s %s %s %t", m.Tool.Command, m.Tool.Input, m.Tool.Output, m.Failed)
		}
		got = append(got, string(m.Role)+": "+m.Text)
	}
	equal(t, "messages", got, []string{
		"user: Build it", "assistant: Let me see.", `tool: make {"cmd":"make"} no rule true`, "assistant: It fails.",
	})
}

func TestConfigureKeepsAModelWithItsHarness(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{}, &puppet{name: "b"})
	var models []string
	for _, change := range []func(*reins.Settings){
		func(s *reins.Settings) { s.Model = "big" },
		func(s *reins.Settings) { s.Harness = "b" },
		func(s *reins.Settings) { s.Harness = "a" },
		func(s *reins.Settings) { s.Harness, s.Model = "b", "small" },
		func(s *reins.Settings) { s.Model = "" },
	} {
		is(t, s.Configure(r.Ctx, change), nil)
		models = append(models, must(s.Info(r.Ctx)).Settings.Model)
	}
	equal(t, "models", models, []string{"big", "", "big", "small", ""})
}

func TestDefaultHarnessIsTheFirstThatIsReady(t *testing.T) {
	out := &puppet{status: driver.Status{State: driver.NeedsLogin, Problem: "logged out", Fix: "a login"}}
	r, s := stage(t, reins.Options{}, out, &puppet{name: "b"})
	equal(t, "harness", must(s.Info(r.Ctx)).Settings.Harness, "b")

	_, err := rig.Open(t, testbed.New(t), reins.Options{Drivers: []driver.Driver{out}}).NewSession(r.Ctx, reins.SessionOptions{})
	failure, _ := errors.AsType[*reins.Error](err)
	equal(t, "code", failure.Code, event.CodeNeedsLogin)
	holds(t, failure.Message, "a: logged out; run `a login`")
}

func TestMisdefinedHarnessFailsAlone(t *testing.T) {
	bed := testbed.New(t)
	bed.WriteFile(filepath.Join(bed.ReinsHome, "config.toml"), `
[harness.typo]
driver = "alhpa"
[harness.absent]
driver = "alpha"
command = ["no-such-program"]
[harness.keyless]
driver = "alpha"
endpoint = { url = "http://127.0.0.1:1", api_key_env = "NO_SUCH_KEY" }
`)
	r := rig.Open(t, bed, reins.Options{Drivers: []driver.Driver{&puppet{name: "alpha"}}})
	s := r.Begin(reins.Settings{})
	r.Ask(s, "the others do not matter")
	holds(t, fmt.Sprint(r.Check(on("typo", "go"))), "config.toml:3", `did you mean "alpha"`)

	o := r.Do(s, on("absent", "go"))
	equal(t, "code", o.Code(), event.CodeNotInstalled)
	holds(t, o.Err.Error(), "[harness.absent]")
	o = r.Do(s, on("keyless", "go"))
	equal(t, "code", o.Code(), event.CodeNeedsLogin)
	holds(t, o.Err.Error(), "NO_SUCH_KEY is not set")

	var states []driver.State
	for _, status := range must(r.Probe(r.Ctx)) {
		states = append(states, status.State)
	}
	equal(t, "states", states, []driver.State{driver.Ready, driver.NotInstalled, driver.NeedsLogin, driver.Broken})
}

func TestHarnessOffPathIsFoundAndGivenItsFolders(t *testing.T) {
	p := &puppet{prompt: func(_ context.Context, c *conn, t *driver.Turn) error {
		say(t, c.Harness.Getenv("PATH"))
		return nil
	}}
	r, s := stage(t, reins.Options{Harnesses: map[string]reins.Harness{"desktop": {Driver: "a", Command: []string{"agent"}}}}, p)
	program := r.Bed.WriteFile(filepath.Join(r.Bed.Home, ".local/bin/agent"), "")
	is(t, os.Chmod(program, 0o700), nil)
	node := r.Bed.WriteFile(filepath.Join(r.Bed.Home, ".nvm/versions/node/v24.1.0/bin/node"), "")
	holds(t, r.Do(s, on("desktop", "go")).Text, filepath.Dir(node))
	lacks(t, r.Do(s, on("a", "go")).Text, filepath.Dir(node))
}

func TestSafetyStoreIsPrivateAndHoldsNoEnvironment(t *testing.T) {
	const secret = "s3cret-in-the-environment"
	r, s := stage(t, reins.Options{Harnesses: map[string]reins.Harness{"a": {Env: map[string]string{"KEY": secret}}}}, &puppet{})
	run := r.Submit(s, reins.Prompt{Text: "wait", Attachments: []reins.Attachment{{Name: "a.txt", Data: []byte("x")}}})
	rig.Await[event.MessageDelta](r, run)
	is(t, filepath.WalkDir(r.Bed.ReinsHome, func(path string, d fs.DirEntry, err error) error {
		if err != nil || path == r.Bed.ReinsHome || d.Type()&fs.ModeSocket != 0 {
			return err
		}
		if mode := must(d.Info()).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, mode)
		}
		if !d.IsDir() && strings.Contains(string(must(os.ReadFile(path))), secret) {
			t.Errorf("%s holds the secret", path)
		}
		return nil
	}), nil)
}

func TestAHarnessWithNoLoginIsNeverTheDefault(t *testing.T) {
	t.Parallel()
	free := &puppet{name: "free", status: driver.Status{State: driver.Ready, Anonymous: true, Auth: "a stranger", Fix: "puppet login"}}
	r := rig.Open(t, testbed.New(t), reins.Options{Drivers: []driver.Driver{free}})
	_, err := r.NewSession(r.Ctx, reins.SessionOptions{Dir: r.Bed.Dir})
	refusal, _ := errors.AsType[*reins.Error](err)
	equal(t, "code", refusal.Code, event.CodeNeedsLogin)
	holds(t, refusal.Message, "would go to a stranger; to allow that, name it with --harness or as default_harness, or else run `puppet login`")
	r.Ask(r.Begin(reins.Settings{Harness: "free"}), "hello")

	r = rig.Open(t, testbed.New(t), reins.Options{Drivers: []driver.Driver{free, &puppet{name: "paid"}}})
	equal(t, "default", must(r.Begin(reins.Settings{}).Info(r.Ctx)).Settings.Harness, "paid")
}
