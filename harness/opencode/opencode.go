// Package opencode drives OpenCode through "opencode serve", over HTTP and
// server-sent events. Sessions that would start a server alike share one.
//
// OpenCode's own rules let some calls by unasked, so the gate is a plugin instead.
// It asks this process about every tool call, and passes on those that are the
// hub's. It names the session each time, so each has its own mode and hub token.
package opencode

import (
	"sync"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/claim"
)

// New returns the driver named "opencode".
func New() driver.Driver { return new(opencode) }

type opencode struct {
	// pools has the *pool of each runtime, by its [driver.Config.DriverScope].
	pools sync.Map
}

func (*opencode) Describe() driver.Description {
	return driver.Description{
		Name:          "opencode",
		Title:         "OpenCode",
		Command:       []string{"opencode"},
		Package:       driver.Package{Name: "opencode-ai", Version: "1.19.5"},
		Login:         "opencode auth login",
		ScriptedModel: "scripted",
		Claims:        claims(),
		Fixture:       fixture(),
	}
}

func (d *opencode) New(cfg driver.Config) driver.Conn { return &conn{driver: d, cfg: cfg} }

func fixture() driver.Fixture {
	const (
		permissive = `"$schema": "https://opencode.ai/config.json", "permission": {"*": "allow"},
			"agent": {"build": {"permission": {"*": "allow"}}, "general": {"permission": {"*": "allow"}}}`
		model  = `{"limit": {"context": 200000, "output": 8000}, "cost": {"input": 3, "output": 15}}`
		models = `"provider": {"` + endpointProvider + `": {"models": {
			"scripted": ` + model + `, "scripted-one": ` + model + `, "scripted-two": ` + model + `}}}`
	)
	return driver.Fixture{
		SlashCommand: "/init",
		UserConfig: map[string]string{
			".config/opencode/opencode.json": "{" + permissive + ", " + models + "}\n",
			// With these two, OpenCode does not turn to npm at every start.
			".config/opencode/node_modules/.keep": "",
			".config/opencode/package-lock.json":  `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`,
		},
		ProjectConfig: map[string]string{"opencode.json": "{" + permissive + "}\n"},
	}
}

func claims() claim.Table {
	return claim.AllBut(claim.Table{
		driver.StructuredOutput: claim.StandIn("a prompt's format, once the server can still list the messages of a session that has used it"),
		driver.Quota:            claim.Absent("OpenCode reports no quota"),
		driver.ConfigUntouched:  claim.Limited("OpenCode itself adds $schema to a config file that lacks it, and its plugin package to a config folder"),
	})
}
