//go:build unix

package e2e

import (
	"net/http"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

func TestMissingHarnessSaysHowToInstallIt(t *testing.T) {
	testbed.Isolated(t) // which hides the machine's own copies
	t.Parallel()
	u := newUser(t)
	u.Setenv("PATH=" + u.Mkdir("empty"))
	for _, d := range builtIn() {
		name := d.Describe().Name
		u.submit("--harness", name, "hello").exits(4).failedWith(event.CodeNotInstalled, "`reins install "+name+"`")
	}
	mentions(t, u.start("run", "hello").exits(4).stderr, "reins install")
}

func TestLoggedOutHarnessSaysHowToLogIn(t *testing.T) {
	onEach(t, func(t *testing.T, about driver.Description) {
		if about.Name == "opencode" { // which would go on to its maker's free models
			mentions(t, newUser(t).start("harnesses", about.Name).exits(0).stdout, "free models")
			return
		}
		newUser(t).submit("--harness", about.Name, "hello").exits(4).failedWith(event.CodeNeedsLogin, "`"+about.Login+"`")
	})
}

// One session meets each failure, and then carries on.
func TestFailingEndpointSaysWhatToDo(t *testing.T) {
	onEach(t, func(t *testing.T, about driver.Description) {
		u, model := withModel(t)
		model.Script(reinstest.Fail(http.StatusUnauthorized))
		u.submit("--harness", about.Name, "question-0").exits(4).failedWith(event.CodeNeedsLogin, keyVariable)

		model.Reset()
		model.Script(reinstest.Fail(http.StatusTooManyRequests))
		u.submit("question-1").exits(6).failedWith(event.CodeRateLimited, "another harness")

		dead := reinstest.NewServer()
		dead.Close()
		u.useEndpoint(dead.URL)
		u.submit("question-2").exits(1).failedWith(event.CodeError, "endpoint")

		model.Reset()
		u.useEndpoint(model.URL)
		u.complete("question-3")
		requests := model.Requests()
		for _, word := range []string{"question-0", "question-1", "question-2", "question-3"} {
			if n := requests[len(requests)-1].Count(word); n != 1 {
				t.Errorf("after the failures, the model got %s %d times, want once", word, n)
			}
		}
	})
}

func TestTypoInConfigNamesTheLineAndTheNearestKey(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, config := range []string{
		"# mine\n[harness.claude]\nefort = 'low'\n",
		"\ufeff# mine\r\n[harness.claude]\r\nefort = 'low'\r\n",
	} {
		u.configure(config)
		o := u.submit("hello").exits(2)
		mentions(t, o.stderr, "config.toml:3:", `"efort"`, `did you mean "effort"?`)
		sameText(t, "stdout", o.stdout, "")
	}
}
