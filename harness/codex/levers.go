package codex

import (
	"path/filepath"
	"runtime"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

const readOnlyProfile = "reins_readonly"

// levers are the settings that a policy needs beside the gate.
type levers struct {
	// opening is for thread/start, resume and fork, which mark the project as
	// trusted in the user's config.toml if they are given the right to write.
	opening access
	turn    access
	config  table
	// sandboxed is set when no command can write.
	sandboxed bool
	// readsFiles is set when the shell, which is all that Codex reads with, can be used.
	readsFiles bool
}

type access struct {
	ApprovalPolicy    string `json:"approvalPolicy"`
	ApprovalsReviewer string `json:"approvalsReviewer"`
	Permissions       string `json:"permissions"`
}

func leversFor(p driver.Policy, dataDir string) levers {
	// With "untrusted", a call that somehow misses the hook still asks. Codex's
	// sandbox is off so that an allowed command has the network and its caches.
	l := levers{
		opening: access{"untrusted", "user", ":read-only"},
		turn:    access{"untrusted", "user", ":danger-full-access"},
		config:  table{},
	}
	switch p.Permission {
	case driver.NoShell:
		l.config["features.shell_tool"] = false
	case driver.ReadOnly:
		// An approval, or an allow rule of the user's, would lift the sandbox.
		// Nothing lifts a profile that denies a path, even one that is not there.
		l.opening = access{"never", "user", readOnlyProfile}
		l.turn = l.opening
		l.config["permissions."+readOnlyProfile] = table{
			"filesystem": table{":root": "read", filepath.Join(dataDir, "denied"): "deny"},
		}
		l.sandboxed = runtime.GOOS != "windows" // where the sandbox is opt-in
	}

	l.readsFiles = p.Permission != driver.NoShell && (p.Permission != driver.ReadOnly || l.sandboxed) && !p.Denies(event.Shell)

	// What the model types into a running terminal reaches no hook.
	anyCommand := (p.Permission == driver.Auto || p.Permission == driver.ReadOnly) &&
		!p.Denies(event.Shell) && !p.Denies(event.Read) && !p.Denies(event.Edit)
	if !anyCommand {
		l.config["features.unified_exec_tty"] = false
	}
	if p.Denies(event.Fetch) {
		l.config["web_search"] = "disabled"
	}
	return l
}

func webSearchLeak() driver.Leak {
	return driver.Leak{
		Kinds:  []event.Kind{event.Fetch},
		Reason: `searches the web at the model service without asking (web_search = "disabled" in its options stops that)`,
	}
}

func noHookLeak() driver.Leak {
	return driver.Leak{
		Kinds:  []event.Kind{event.Read, event.Edit, event.Shell, event.Other},
		Reason: "may not load Reins's hook on this machine, so whatever its own config allows goes ahead without asking",
	}
}
