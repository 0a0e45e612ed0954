package drivertest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/reinstest"
)

// The harness is defined four times over.
const (
	subject = "subject"
	// twin has native sessions of its own, for the conversation to move to.
	twin = "twin"
	// bare has no endpoint.
	bare = "bare"
	// subscriber has a subscription, if its fixture says how.
	subscriber = "subscriber"
)

const (
	keyVariable = "DRIVERTEST_API_KEY"
	apiKey      = "scripted-key"
)

// A suite is what the checks of one driver share.
type suite struct {
	opts    Options
	spy     *spy
	claims  map[driver.Feature]driver.Claim
	fixture driver.Fixture
	remote  bool
	model   *reinstest.Server
	rt      *reins.Runtime

	root string
	// home is the user's, and work the workspace. Checks make their files in
	// scratch, which is inside it.
	home, work, scratch string
	// userConfig and project are the files that were put in home and work.
	userConfig, project map[string]string

	words int
	// instructions has a word for each source of them.
	instructions map[string]string
	// skill is the name of the one that is installed.
	skill string
	// main and tuned are the conversations that checks share, once begun.
	main, tuned *chat
	models      []driver.Model
	// status is what the first probe found.
	status driver.Status
}

func newSuite(d driver.Driver, opts Options) (*suite, error) {
	about := d.Describe()
	if about.Claims[driver.OwnEndpoint].Reach == "" && opts.EndpointEnv == "" {
		return nil, fmt.Errorf("drivertest: %s takes no endpoint; set Options.EndpointEnv", about.Name)
	}
	if opts.Env == nil {
		opts.Env = []string{"PATH=" + os.Getenv("PATH")}
	}
	opts.Harness.Driver = about.Name
	opts.Harness.Model = cmp.Or(opts.Harness.Model, about.ScriptedModel)
	unit := time.Minute
	if about.SlowStart {
		unit *= 3
	}
	opts.Limits.Start = cmp.Or(opts.Limits.Start, 2*time.Minute)
	opts.Limits.Silence = cmp.Or(opts.Limits.Silence, unit)
	opts.Limits.Grace = cmp.Or(opts.Limits.Grace, unit/4)

	root, err := os.MkdirTemp(opts.Dir, "drivertest-")
	if err != nil {
		return nil, err
	}
	return &suite{opts: opts, spy: &spy{Driver: d}, claims: about.Claims, fixture: about.Fixture, remote: about.Remote, model: reinstest.NewServer(), root: root}, nil
}

// start lays out the folders and opens the runtime.
func (s *suite) start(ctx context.Context) error {
	root, err := filepath.EvalSymlinks(s.root) // harnesses report paths without links
	if err != nil {
		return err
	}
	s.root, s.home, s.work = root, filepath.Join(root, "home"), filepath.Join(root, "work")
	s.scratch = filepath.Join(s.work, "scratch")
	tmp := filepath.Join(root, "tmp")
	errs := []error{os.Mkdir(s.home, 0o700), os.Mkdir(tmp, 0o700), os.MkdirAll(s.scratch, 0o700)}
	s.userConfig, s.project = map[string]string{}, map[string]string{}
	errs = append(errs, install(s.home, s.fixture.UserConfig, s.userConfig))
	s.instructions = map[string]string{callersInstructions: s.word()}
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"} {
		s.instructions[name] = s.word()
		errs = append(errs, install(s.work, map[string]string{name: s.instructions[name] + "\n"}, s.project))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	s.opts.Env = proc.Environ(s.opts.Env, []string{
		"HOME=" + s.home, "USERPROFILE=" + s.home, "TMPDIR=" + tmp, "TEMP=" + tmp, "TMP=" + tmp,
		"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "APPDATA", "LOCALAPPDATA",
		keyVariable + "=" + apiKey,
	})
	if s.opts.EndpointEnv != "" {
		s.opts.Env = append(s.opts.Env, s.opts.EndpointEnv+"="+s.model.URL)
	}
	if err := s.installSkill(); err != nil {
		return err
	}

	if err := s.open(ctx); err != nil {
		return err
	}
	statuses, err := s.rt.Probe(ctx, subject)
	if err != nil {
		return err
	}
	if s.status = statuses[0].Status; s.status.State != driver.Ready {
		return fmt.Errorf("drivertest: %s is not ready (%s): %s", s.opts.Harness.Driver, s.status.State, s.status.Problem)
	}
	return nil
}

// install writes files under dir, and records each under its full path.
func install(dir string, files, record map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if _, done := record[path]; done {
			continue
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return err
		}
		record[path] = content
	}
	return nil
}

func (s *suite) open(ctx context.Context) error {
	scripted, unscripted := s.opts.Harness, s.opts.Harness
	scripted.Endpoint, unscripted.Endpoint = reins.Endpoint{}, reins.Endpoint{}
	if s.has(driver.OwnEndpoint) {
		scripted.Endpoint = reins.Endpoint{URL: s.model.URL, APIKeyEnv: keyVariable}
	}
	subscribed := scripted
	if s.fixture.Subscriber != nil {
		subscribed = unscripted
		subscribed.Env = map[string]string{}
		maps.Copy(subscribed.Env, unscripted.Env)
		maps.Copy(subscribed.Env, s.fixture.Subscriber(s.model.URL))
	}
	rt, err := reins.Open(ctx, reins.Options{
		Drivers:   []driver.Driver{s.spy},
		Home:      filepath.Join(s.root, "reins"),
		Harnesses: map[string]reins.Harness{subject: scripted, twin: scripted, bare: unscripted, subscriber: subscribed},
		Env:       s.opts.Env,
		Limits:    s.opts.Limits,
		Tools:     s.tools(),
	})
	if err == nil {
		s.rt = rt
	}
	return err
}

func (s *suite) close() (err error) {
	if s.rt != nil {
		err = s.rt.Close()
	}
	s.model.Close()
	return errors.Join(err, os.RemoveAll(s.root))
}

func (s *suite) has(f driver.Feature) bool { return s.claims[f].Reach != "" }

// word returns one that occurs in no other, and nowhere by chance.
func (s *suite) word() string {
	s.words++
	return fmt.Sprintf("quince%04d", s.words)
}

// file returns the path of one that does not exist yet.
func (s *suite) file() string { return filepath.Join(s.scratch, s.word()) }
