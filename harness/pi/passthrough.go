package pi

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
)

// modelOptions are the fields of a model in Pi's models.json that may be set for an endpoint's.
var modelOptions = []string{"api", "compat", "contextWindow", "cost", "headers", "input", "maxTokens", "reasoning", "thinkingLevelMap"}

// checkNative refuses the arguments that would weaken the gate or take over what
// the driver controls, and the options that would have no effect.
func checkNative(h driver.Harness) error {
	for _, key := range slices.Sorted(maps.Keys(h.Options)) {
		if h.Endpoint.URL == "" || !slices.Contains(modelOptions, key) {
			return &driver.Error{
				Code: event.CodeUnsupported,
				Err:  fmt.Errorf("cannot take the option %s: its options describe an endpoint's model, by %s", key, strings.Join(modelOptions, ", ")),
				Fix:  "Remove it from the harness's options in config. Pi reads its settings only from its own settings.json.",
			}
		}
	}
	return vet.Args(h,
		"a", "approve", "no-approve", "agent-dir", "model", "provider", "thinking", "api-key",
		"c", "continue", "r", "resume", "session", "session-id", "session-dir", "fork", "no-session",
		"mode", "p", "print", "export", "list-models", "h", "help", "v", "version",
	)
}

// passOn returns the user's arguments with tools to keep and to exclude. Of each
// list Pi takes only the last, so ours join the user's.
func passOn(args, keep, exclude []string) []string {
	args = slices.Clone(args)
	for i := 1; i < len(args); i++ {
		switch list := args[i]; args[i-1] {
		case "--exclude-tools":
			args[i] = strings.Join(append([]string{list}, exclude...), ",")
		case "-t", "--tools":
			if strings.HasPrefix(list, "+") {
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
