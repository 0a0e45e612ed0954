//go:build unix

package acpagent

import (
	"context"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
)

func tellModel(_ context.Context, turn *driver.Turn) error {
	return say(turn, "%s/%s", turn.Model, turn.Effort)
}

func TestModelsArriveLaterAndAreRemembered(t *testing.T) {
	w := newWorld(t)
	w.puppet.listing = make(chan struct{}, 1)
	e := w.onPuppet(plain, tellModel)
	equal(t, e.pickers(e.opened), map[string]string{
		"harness": "puppet of load twin puppet", "model": "default of default",
		"permission": "ask of ask auto no-shell readonly", "mode": "agent of agent plan answer",
	})
	w.puppet.listing <- struct{}{}
	later := e.updated("config_option_update", "small")
	equal(t, e.pickers(later)["effort"], "default of default low high")
	mentions(t, later.String(), `"category":"model"`, `"category":"thought_level"`, `"category":"mode"`)
	must(t, e.hangUp())

	e = w.serve(func(o *Options) { o.Session.Harness = "puppet" }).initialize(plain).open()
	equal(t, e.pickers(e.opened)["model"], "default of default large small")
}

func TestOneOptionChangesAnother(t *testing.T) {
	e := newWorld(t).onPuppet(plain, tellModel)
	mentions(t, e.prompt("/model"), "- `small`")
	e.refused(e.send("session/set_config_option", `{$S,"configId":"effort","value":"max"}`), codeInvalidParams, "low, high")
	e.set("model", "large")
	e.set("effort", "high")
	equal(t, e.prompt("?"), "large/high")

	equal(t, e.pickers(e.set("harness", "load"))["model"], "default of default")
	back := e.pickers(e.set("harness", "puppet"))
	equal(t, back["model"]+", "+back["effort"], "large of default large small, high of default low high")

	equal(t, e.pickers(e.set("model", "small"))["effort"], "")
	equal(t, e.prompt("?"), "small/")
	equal(t, e.pickers(e.set("model", "unlisted"))["model"], "unlisted of default large small unlisted")
	e.set("model", "default")
	equal(t, e.prompt("?"), "/")
}

func TestModesAndOptionsStayInStep(t *testing.T) {
	e := newWorld(t).serve().initialize(plain).open()
	equal(t, e.opened.Text("modes.currentModeId"), "ask")
	e.set("mode", "plan")
	e.updated("current_mode_update", `"plan"`)
	e.call("session/set_mode", `{$S,"modeId":"auto"}`)
	mentions(t, e.pickers(e.updated("config_option_update", `"currentValue":"auto"`))["mode"], "agent of")
	mentions(t, e.prompt("permit edit"), "permission: allow")

	must(t, e.stored(e.id).Configure(t.Context(), func(s *reins.Settings) { s.Permission = reins.NoShell }))
	e.updated("current_mode_update", `"no-shell"`)
}

func TestSlashCommandsStandInForPickers(t *testing.T) {
	e := newWorld(t).onPuppet(plain, func(_ context.Context, turn *driver.Turn) error {
		return say(turn, "%s %v", turn.Text, turn.Command)
	})
	var offered struct{ AvailableCommands []command }
	must(t, e.updated("available_commands_update", "review").Decode(&offered))
	equal(t, offered.AvailableCommands[len(ownCommands):], []command{{"review", "Review", hint{"[branch]"}}})
	equal(t, e.prompt("/review main"), "/review main true")

	mentions(t, e.prompt("/harness"), "The harness is `puppet`", "- `twin`")
	equal(t, e.prompt(" /harness twin\n"), "The harness is now `twin`.")
	e.updated("config_option_update", `"currentValue":"twin"`)
	e.prompt("/permission auto")
	mentions(t, e.prompt("permit edit"), "permission: allow")
	e.refused(e.submit("/permission all"), codeInvalidParams, "readonly")
	e.prompt("/compact")
	e.updated("tool_call", "Compacted the context")
}

func TestChoosingAHarnessStartsIt(t *testing.T) {
	e := newWorld(t).serve().initialize(plain).open()
	e.set("harness", "puppet")
	e.updated("available_commands_update", "review") // which it offers as it starts
}

func TestAChangeInMidRunSaysWhenItHolds(t *testing.T) {
	e := newWorld(t).onPuppet(rich, runs)
	prompt, request := e.submit("make"), e.permission()
	e.set("permission", "readonly")
	e.updated("notice", "from the next prompt")
	e.press(request, "deny")
	e.ends(prompt, stopEndTurn)
}

func TestSafetyFlagsHoldForSessionsThatAreLoaded(t *testing.T) {
	w := newWorld(t)
	first, _ := w.start("--harness", "twin", "--permission", "auto", "--trust")
	mentions(t, first.initialize(plain).open().prompt("permit edit"), "permission: allow")
	must(t, first.hangUp())
	equal(t, w.sessions()[0].Settings, reins.Settings{Harness: "twin", Permission: reins.Auto})

	e, _ := w.start("--deny", "edit", "--best-effort")
	e.initialize(plain).id = first.id
	e.call("session/resume", `{$S,$D}`)
	mentions(t, e.prompt("permit edit"), "permission: reject")
}

func TestSafetyAScriptedAgentStartsNoOtherHarness(t *testing.T) {
	w := newWorld(t)
	first := w.serve().initialize(plain).open()
	first.prompt("echo real")
	first.call("session/close", `{$S}`)
	w.AwaitNoProcesses()

	e, _ := w.start("--scripted")
	e.initialize(plain).load(first.id)
	e.refused(e.submit("echo again"), codeInternal, "cannot be scripted")
	e.refused(e.submit("/harness twin"), codeInvalidParams, "claude")
}
