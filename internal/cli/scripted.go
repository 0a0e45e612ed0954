package cli

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/install"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/reinstest"
)

// harmless are the only variables that a scripted harness inherits.
var harmless = []string{
	"PATH", "LANG", "LC_ALL", "TERM", "TZ", "SHELL", "USER", "LOGNAME", "TMPDIR",
	"SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP", delegatedVariable,
}

func (a *app) scriptedFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.scripted, "scripted", false, "use a scripted model, which needs no account")
}

// scriptedArg is for a suggested command.
func (a *app) scriptedArg() string {
	if a.scripted {
		return " --scripted"
	}
	return ""
}

// scriptable returns the harnesses that Reins can install and give another endpoint.
func scriptable() (all []driver.Description) {
	for _, d := range harness.All() {
		if about := d.Describe(); about.Package.Name != "" && about.Claims[driver.OwnEndpoint].Reach == driver.Native {
			all = append(all, about)
		}
	}
	return all
}

// dataDir returns the user's data folder.
func dataDir() (string, error) {
	dirs, err := config.Locate("", nil)
	if err != nil {
		return "", usagef("%v", err)
	}
	return dirs.Data, nil
}

// A stage is a scripted model, and our own copies of the harnesses set to use it
// with nothing of the user's.
type stage struct {
	model     *reinstest.Server
	harnesses map[string]reins.Harness
}

// newStage gives the harnesses home as theirs. Codex's sandbox leaves the system's
// temporary folder writable, so it belongs in the data folder.
func newStage(data, home string) (*stage, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	set := map[string]string{"HOME": home}
	if runtime.GOOS == "windows" {
		set["USERPROFILE"], set["APPDATA"], set["LOCALAPPDATA"] = home, home, home
	}
	var unset []string
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); !slices.Contains(harmless, strings.ToUpper(name)) {
			unset = append(unset, name)
		}
	}
	s := &stage{reinstest.NewServer(), map[string]reins.Harness{}}
	for _, about := range scriptable() {
		program := filepath.Join(install.BinDir(launch.InstallRoot(data), about.Name), about.Command[0])
		s.harnesses[about.Name] = reins.Harness{
			Command: append([]string{program}, about.Command[1:]...), Model: about.ScriptedModel,
			Endpoint: reins.Endpoint{URL: s.model.URL}, Env: set, UnsetEnv: unset,
		}
	}
	return s, nil
}

// castHarness returns the harness for a scripted run, installed: the one named,
// else the session's if there is one, else the first that is there already.
// For any other run it returns name.
func (a *app) castHarness(ctx context.Context, name string, s *session) (string, error) {
	if !a.scripted {
		return name, nil
	}
	data, err := dataDir()
	if err != nil {
		return "", err
	}
	if name == "" && s != nil {
		name = s.info.Settings.Harness
	}
	all := scriptable()
	i := slices.IndexFunc(all, func(about driver.Description) bool {
		return about.Name == name || name == "" && install.Installed(launch.InstallRoot(data), about.Name, about.Package)
	})
	if i < 0 && name != "" {
		return "", usagef("harness %q cannot be scripted; pass --harness with %s", name, oneOf(scriptableNames()))
	}
	about := all[max(i, 0)]
	if err := a.installOwn(ctx, data, about); err != nil {
		return "", err
	}
	a.warnScripted(about.Title + " is real")
	return about.Name, nil
}

func scriptableNames() (names []string) {
	for _, about := range scriptable() {
		names = append(names, about.Name)
	}
	return names
}

// installOwn needs no network if our copy of the harness is there.
func (a *app) installOwn(ctx context.Context, data string, about driver.Description) error {
	if err := install.Install(ctx, launch.InstallRoot(data), about.Name, about.Package, a.Err, withheld()...); err != nil {
		return &reins.Error{Code: event.CodeNotInstalled, Message: err.Error()}
	}
	return nil
}

// warnScripted follows what is real with what is not.
func (a *app) warnScripted(genuine string) {
	a.warn(genuine + ", but the model is scripted.")
	a.hint("  It obeys: say TEXT, run COMMAND, read PATH, write PATH TEXT, call TOOL JSON, hang.")
}
