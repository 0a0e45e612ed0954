package pi

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// modelOptions are the fields of a model in Pi's models.json that may be set for an endpoint's.
var modelOptions = []string{"api", "compat", "contextWindow", "cost", "headers", "input", "maxTokens", "reasoning", "thinkingLevelMap"}

// checkNative refuses the arguments that would weaken the gate or take over what
// the driver controls, and the options that would have no effect.
func checkNative(h driver.Harness) error {
	for _, arg := range h.Args {
		flag, _, _ := strings.Cut(arg, "=")
		if why := reserved(flag); why != "" {
			return refuse("args", flag, why)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(h.Options)) {
		switch {
		case h.Endpoint.URL == "":
			return refuse("options", key, "Pi takes settings only from its settings.json; options describe an endpoint's model")
		case !slices.Contains(modelOptions, key):
			return refuse("options", key, "options describe the endpoint's model, by "+strings.Join(modelOptions, ", "))
		}
	}
	return nil
}

// reserved says why flag cannot be passed on, if it cannot.
func reserved(flag string) string {
	switch flag {
	case "-a", "--approve", "-na", "--no-approve":
		return "Reins decides whether a project is trusted: use --trust"
	case "--model", "--provider", "--thinking":
		return "use --model PROVIDER/ID and --effort, or model and effort in config"
	case "--api-key":
		return "any user can read a program's arguments: set the provider's variable"
	case "--agent-dir":
		return "set " + agentDirVariable + " in the harness's env"
	case "-c", "--continue", "-r", "--resume", "--session", "--session-id", "--session-dir", "--fork", "--no-session":
		return "Reins chooses the session: use --session and --continue"
	case "--mode", "-p", "--print", "--export", "--list-models", "-h", "--help", "-v", "--version":
		return "Reins speaks to it in RPC mode"
	}
	return ""
}

func refuse(list, name, why string) error {
	return &driver.Error{
		Code: event.CodeUnsupported,
		Err:  fmt.Errorf("cannot take %s: %s", name, why),
		Fix:  fmt.Sprintf("Remove it from the harness's %s in config.", list),
	}
}

// passOn returns the user's arguments with tools to keep and to exclude. Of each
// list Pi takes only the last, so ours join the user's.
func passOn(args, keep, exclude []string) []string {
	args = slices.Clone(args)
	for i := 1; i < len(args); i++ {
		switch list := args[i]; args[i-1] {
		case "-xt", "--exclude-tools":
			args[i] = strings.Join(append([]string{list}, exclude...), ",")
		case "-t", "--tools":
			if strings.HasPrefix(list, "+") || strings.HasPrefix(list, "-") {
				continue // it only amends the default
			}
			for _, name := range keep {
				args[i] += ",*" + name // an entry that began with mcp__ would drop all other servers
			}
		}
	}
	if len(exclude) == 0 {
		return args
	}
	return append([]string{"--exclude-tools", strings.Join(exclude, ",")}, args...)
}
