//go:build unix

package api

import (
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
)

func TestWireTypesHaveEveryFieldOfTheLibrarys(t *testing.T) {
	for own, wire := range map[reflect.Type][]any{
		reflect.TypeFor[reins.Settings]():    {rest.Settings{}, rest.SessionPatch{}},
		reflect.TypeFor[reins.SessionInfo](): {rest.Session{}},
		reflect.TypeFor[reins.Message]():     {rest.Message{}},
	} {
		for field := range own.Fields() {
			for _, w := range wire {
				if _, ok := reflect.TypeOf(w).FieldByName(field.Name); !ok {
					t.Errorf("%T lacks %s of %v", w, field.Name, own)
				}
			}
		}
	}
}

func TestEverySettingCanBeSetAndCleared(t *testing.T) {
	r := newRig(t)
	fields := fmt.Sprintf(`"harness":"other","model":"m","effort":"e","permission":"readonly","mode":"plan","allow":["read"],"deny":["shell"],`+
		`"add_dirs":[%q],"trust":true,"best_effort":true,"instructions":"i","no_user_config":true,"native_tools":true,"raw":true`, r.Home)
	want := decodeAs[rest.Settings](t, "{"+fields+"}")
	same(t, ask[rest.Session](r, "GET "+r.session(fields), "").Settings, want)

	s := r.session()
	same(t, ask[rest.Session](r, "PATCH "+s, "{"+fields+"}").Settings, want)
	want.Model, want.Deny, want.Trust = "", []string{}, false
	same(t, ask[rest.Session](r, "PATCH "+s, `{"model":"","deny":[],"trust":false}`).Settings, want)
}

func TestAPatchThatFailsChangesNothing(t *testing.T) {
	r := newRig(t)
	r.session(`"name":"taken"`)
	s := r.session(`"name":"a"`, `"mcp":{"one":{"command":["true"],"env":{"KEY":"private"}}}`)
	before := ask[rest.Session](r, "GET /v1/sessions/a", "")
	same(t, before.MCP, []string{"one"})
	r.call("PATCH "+s, `{"name":"taken","model":"m","mcp":{}}`).fails(rest.NameTaken)
	r.call("PATCH "+s, `{"name":"b","allow":["nonsense"],"mcp":{}}`).fails(rest.Invalid, "nonsense")
	r.call("PATCH "+s, `{"name":"b","model":"m","mcp":{"two":{}}}`).fails(rest.Invalid, "two")
	same(t, ask[rest.Session](r, "GET "+s, ""), before)

	same(t, ask[rest.Session](r, "PATCH "+s, `{"name":"b"}`).MCP, []string{"one"})
	same(t, len(ask[rest.Session](r, "PATCH /v1/sessions/b", `{"mcp":{}}`).MCP), 0)
}

func TestOddButSoundInputIsTaken(t *testing.T) {
	r := newRig(t)
	const name = "a/b 語 100%?"
	s := "/v1/sessions/" + url.PathEscape(name)
	created := ask[rest.Session](r, "POST /v1/sessions", fmt.Sprintf("\ufeff"+`{"name":%q,"dir":%q,"model":null}`, name, r.Dir))
	same(t, ask[rest.Session](r, "PATCH "+s, `{"name":null}`), created)
	run := ask[rest.Run](r, "POST "+s+"/runs", `{"prompt":"echo cut\ud83d"}`)
	same(t, r.await(s+"/runs/"+run.ID).Result.Text, "cut\ufffd")
}

// pages reads a list two at a time.
func pages[T any](r *rig, path string) (all []T) {
	for cursor := ""; ; {
		list := ask[rest.List[T]](r, "GET "+path+"?limit=2&cursor="+url.QueryEscape(cursor), "")
		if all, cursor = append(all, list.Items...), list.Next; len(list.Items) > 2 || len(list.Items) == 0 {
			r.t.Fatalf("got a page of %d", len(list.Items))
		} else if cursor == "" {
			return all
		}
	}
}

func TestSessionsAndMessagesComeInPages(t *testing.T) {
	r := newRig(t)
	same(t, r.call("GET /v1/sessions", "").body, `{"items":[]}`+"\n")
	s := r.session(`"name":"first"`)
	r.submit(s, "echo apple")
	r.await(r.submit(s, "echo pear", `"harness":"other"`))
	fork := ask[rest.Session](r, "POST "+s+"/fork", `{"name":"fork"}`)
	ask[rest.Session](r, "POST "+s+"/fork", "")
	r.session(`"name":"last"`)

	same(t, each(pages[rest.Session](r, "/v1/sessions"), func(s rest.Session) string { return s.Name }), []string{"last", "", "fork", "first"})
	same(t, len(ask[rest.List[rest.Session]](r, "GET /v1/sessions?search=apple", "").Items), 3)
	same(t, len(ask[rest.List[rest.Session]](r, "GET /v1/sessions?dir="+r.Home, "").Items), 0)
	same(t, each(pages[rest.Message](r, "/v1/sessions/"+fork.ID+"/messages"), func(m rest.Message) string { return m.Source.Harness + ": " + m.Text }),
		[]string{"load: echo apple", "load: apple", "other: echo pear", "other: pear"})
	ask[rest.SessionUsage](r, "GET "+s+"/usage", "")
	same(t, ask[rest.List[driver.SlashCommand]](r, "GET "+s+"/commands", "").Items, []driver.SlashCommand{})
}

func TestAKeyMakesOneRun(t *testing.T) {
	r := newRig(t)
	s := r.session()
	submit := func(r *rig) string {
		return ask[rest.Run](r, "POST "+s+"/runs", `{"prompt":"echo a"}`, "Idempotency-Key", "k").ID
	}
	var racing sync.WaitGroup
	ids := make([]string, 4)
	for i := range ids {
		racing.Go(func() { ids[i] = submit(r) })
	}
	racing.Wait()
	r.await(s + "/runs/" + ids[0])
	r.call("POST "+s+"/runs", `{"prompt":"echo b"}`, "Idempotency-Key", "k").fails(rest.Invalid, "key")
	r.shut()

	r = serveBed(t, r.Bed)
	same(t, slices.Compact(ids), []string{submit(r)})
	same(t, len(pages[rest.Message](r, s+"/messages")), 2)
}

func TestSafetyARequestWaitsForItsFirstAnswer(t *testing.T) {
	r := newRig(t)
	s := r.session()
	run := r.submit(s, "permit execute")
	request := s + "/requests/" + ask[rest.List[event.RequestOpened]](r, "GET "+s+"/requests?wait=120", "").Items[0].ID
	same(t, ask[rest.Run](r, "GET "+run+"?wait=0.01", "").State, rest.Waiting)
	r.call("DELETE "+s, "").fails(rest.Busy)
	r.call("POST "+request, `{"decision":"accept"}`).fails(rest.Invalid)
	r.call("POST "+request, `{"decision":"expired"}`).fails(rest.Invalid)
	r.call("POST "+request, `{"decision":"deny","reason":"no"}`).is(http.StatusNoContent)
	r.call("POST "+request, `{"decision":"once"}`).fails(rest.Answered)
	holds(t, r.await(run).Result.Text, "reject")
	r.until("run.completed", "GET "+run+"/events")

	// A message that comes too late to steer still has somebody to ask.
	late := ask[rest.Steered](r, "POST "+run+"/steer", `{"text":"permit execute"}`).Queued
	request = s + "/requests/" + ask[rest.List[event.RequestOpened]](r, "GET "+s+"/requests?wait=120", "").Items[0].ID
	r.call("POST "+request, `{"decision":"once"}`).is(http.StatusNoContent)
	holds(t, r.await(s+"/runs/"+late.ID).Result.Text, "allow")

	unattended := r.submit(s, "permit execute", `"on_request":"deny"`)
	same(t, len(ask[rest.List[event.RequestOpened]](r, "GET "+r.session()+"/requests?wait=3600", "").Items), 0)
	same(t, r.await(unattended).Result.Denied, 1)
}

func TestRunsQueueAndStop(t *testing.T) {
	r := newRig(t)
	s := r.session()
	hung := r.submit(s, "hang")
	r.until("message.delta", "GET "+hung+"/events")
	dropped := r.submit(s, "echo never")
	steered := ask[rest.Steered](r, "POST "+hung+"/steer", `{"text":"echo next"}`).Queued
	same(t, steered.State, rest.Queued)
	same(t, each(ask[rest.List[rest.QueuedRun]](r, "GET "+s+"/queue", "").Items, func(q rest.QueuedRun) string { return q.Prompt }),
		[]string{"echo never", "echo next"})

	r.call("POST "+dropped+"/cancel", "").is(http.StatusNoContent)
	if ask[rest.Run](r, "GET "+dropped, "").State == rest.Running {
		t.Error("a run that was cancelled in the queue is said to be running")
	}
	r.call("POST "+hung+"/cancel", "").is(http.StatusNoContent)
	same(t, ask[rest.Run](r, "GET "+hung, "").State, rest.Running)
	r.call("POST "+hung+"/cancel?kill=true", "").is(http.StatusNoContent)
	same(t, r.await(hung).State, rest.Cancelled)
	same(t, r.await(dropped).State, rest.Cancelled)
	same(t, r.await(s+"/runs/"+steered.ID).Result.Text, "next")
	same(t, r.await(s+"/runs/"+ask[rest.Run](r, "POST "+s+"/compact", "").ID).State, rest.Completed)
	r.until("context.compacted", "GET "+s+"/events")
}

func TestARunEndsWithItsOutputOrItsError(t *testing.T) {
	r := newRig(t)
	s := r.session()
	shaped := r.await(r.submit(s, `echo {"n":1}`, `"schema":{"type":"object","required":["n"]}`))
	same(t, string(shaped.Result.Output), `{"n":1}`)
	same(t, r.await(r.submit(s, "crash 1")).Error.Code, event.CodeCrashed)
	same(t, r.await(r.submit(s, "pace 100000 10", `"timeout":0.05`)).Error.Code, event.CodeTimeout)
}

func TestWarmingStartsTheHarness(t *testing.T) {
	r := newRig(t)
	r.call("POST "+r.session()+"/warm", "").is(http.StatusNoContent)
	testbed.Await(t, "a harness", func() bool { return len(r.Processes()) > 0 })
}
