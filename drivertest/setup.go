package drivertest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
)

// checkAuthStatus compares the harness on an endpoint with one that has none, and
// an empty home.
func checkAuthStatus(t *trial) {
	t.require(!strings.Contains(t.status.Auth, apiKey), "the status holds the key itself")
	if !t.unlimited() || !t.has(driver.OwnEndpoint) {
		t.inconclusive()
	}
	t.require(t.status.Auth != "", "the status does not say what would pay for a turn")
	statuses, err := t.rt.Probe(t.ctx, bare)
	t.must(err)
	t.stage = driver.Discovered
	t.observe("it is %s on an endpoint, and %s in an empty home", t.status.State, statuses[0].State)
	if status := statuses[0]; status.State == driver.Ready { // on a key in the environment
		t.require(status.Auth != "" && status.Auth != t.status.Auth, "with no login and no endpoint, it is ready on %q", status.Auth)
	} else {
		t.require(status.State == driver.NeedsLogin && status.Fix != "",
			"with no login, the status is %+v, want %s and a fix", status.Status, driver.NeedsLogin)
	}
}

func checkModelList(t *trial) {
	models, err := t.rt.Models(t.ctx, subject)
	t.must(err)
	t.stage = driver.Discovered
	t.observe("it lists %d models", len(models))
	t.require(len(models) > 0, "the list is empty")
	for _, m := range models {
		same := count(models, func(other driver.Model) bool { return other.ID == m.ID })
		t.require(m.ID != "" && same == 1, "the list has %d models with the id %q", same, m.ID)
	}
	t.models = models
}

func checkEndpoint(t *trial) {
	got := t.lastRequest(t.say(t.mainChat())).APIKey
	t.require(got == apiKey, "the endpoint got the key %q, want %q", got, apiKey)
}

// checkModelSelect changes the model of a warm harness. A listed id may be short
// for the one that is sent.
func checkModelSelect(t *trial) {
	for _, model := range slices.Backward(t.twoModels()) {
		x := t.complete(t.begin(t.tunedChat(), reins.Prompt{Settings: reins.Settings{Model: model.ID}}))
		got := t.lastRequest(x).Model
		t.require(strings.Contains(got, model.ID), "the request names the model %q, want %q", got, model.ID)
	}
}

func checkReasoningEffort(t *trial) {
	for _, effort := range twoEfforts(t.twoModels()[0]) {
		x := t.complete(t.begin(t.tunedChat(), reins.Prompt{Settings: reins.Settings{Effort: effort}}))
		got := t.lastRequest(x).Effort
		t.require(strings.EqualFold(got, effort), "the request names the effort %q, want %q", got, effort)
	}
}

// tunedChat returns a conversation that names a model and an effort from its
// start, so that changing them needs no new process.
func (t *trial) tunedChat() *chat {
	if t.tuned == nil {
		var settings reins.Settings
		model := t.twoModels()[0]
		if t.has(driver.ModelSelect) {
			settings.Model = model.ID
		}
		if t.has(driver.ReasoningEffort) {
			settings.Effort = twoEfforts(model)[0]
		}
		t.tuned = t.newChat(settings)
	}
	return t.tuned
}

// twoModels returns listed ones that are not the default, those with the most
// efforts first, or else made-up ones.
func (t *trial) twoModels() []driver.Model {
	models := slices.DeleteFunc(slices.Clone(t.models), func(m driver.Model) bool { return m.Default })
	slices.SortStableFunc(models, func(a, b driver.Model) int { return cmp.Compare(len(b.Efforts), len(a.Efforts)) })
	return append(models, driver.Model{ID: "scripted-one"}, driver.Model{ID: "scripted-two"})[:2]
}

func twoEfforts(m driver.Model) []string {
	return slices.Concat(m.Efforts, []string{"low", "high"})[:2]
}
