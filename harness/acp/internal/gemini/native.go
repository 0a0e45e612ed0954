package gemini

import (
	"path"
	"slices"
	"strings"

	"github.com/reins/reins/harness/internal/vet"
)

const (
	useRules   = "Remove it, and use --permission, --allow and --deny."
	ownsTheRun = "Remove it: Reins sets up the session."
)

// checkArgs refuses native arguments that would weaken the gate or take the
// session away from Reins.
func checkArgs(args []string) error {
	for _, arg := range args {
		for _, flag := range flagsIn(arg) {
			if fix := refusedFlag(flag); fix != "" {
				return vet.Unsupported(fix, "may not be given the argument %s", arg)
			}
		}
	}
	return nil
}

// flagsIn returns the flags in one argument, in lower case and without dashes,
// as --approval-mode is also --approvalMode, and -dy is -d and -y.
func flagsIn(arg string) []string {
	name, _, _ := strings.Cut(arg, "=")
	name, _, _ = strings.Cut(name, ".")
	if long, ok := strings.CutPrefix(name, "--"); ok {
		return []string{strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(long, "no-"), "-", ""))}
	}
	if short, ok := strings.CutPrefix(name, "-"); ok {
		return strings.Split(short, "")
	}
	return nil
}

func refusedFlag(flag string) (fix string) {
	switch flag {
	case "y", "yolo", "approvalmode", "allowedtools", "policy", "adminpolicy":
		return useRules
	case "skiptrust":
		return "Remove it, and use `reins trust`."
	case "includedirectories":
		return "Remove it, and use --add-dir."
	case "", "acp", "experimentalacp", "s", "sandbox", "w", "worktree",
		"p", "prompt", "i", "promptinteractive", "r", "resume", "sessionid", "sessionfile":
		return ownsTheRun
	}
	return ""
}

// checkOption refuses a setting that is there to skip asking.
func checkOption(key []string) error {
	patterns := []string{
		"tools/allowed", "general/defaultApprovalMode", "policyPaths", "adminPolicyPaths", "mcpServers/*/trust",
	}
	if slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, strings.Join(key, "/"))
		return matched
	}) {
		return vet.Unsupported(useRules, "may not be given the option %s", strings.Join(key, "."))
	}
	return nil
}
