package proc

import (
	"crypto/sha256"
	"encoding/hex"
	"runtime"
	"slices"
	"strings"
)

// private are the variables that no harness inherits: our own secrets, and those by
// which an agent tells its commands that they run inside it. A harness that sees
// one may refuse to start, or take the outer agent's session for its own.
var private = []string{
	"REINS_TOKEN", "REINS_DATABASE",
	"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SSE_PORT",
	"CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID",
	"GEMINI_CLI", "QWEN_CODE", "OPENCODE", "CURSOR_AGENT",
}

// DatabasePasswords names the variables that may complete the URL of a shared store.
func DatabasePasswords() []string { return []string{"PGPASSWORD", "PGSSLPASSWORD"} }

// incidental are the variables that differ between two terminals of one person.
// A trailing * stands for any ending.
var incidental = []string{
	"_", "PWD", "OLDPWD", "SHLVL", "PS1", "PS2", "PROMPT*", "HIST*", "LS_COLORS", "LINES", "COLUMNS",
	"TERM", "TERM_*", "TERMINAL_*", "TERMINFO*", "COLORTERM", "COLORFGBG", "TTY", "GPG_TTY", "WINDOW", "WINDOWID",
	"TMUX*", "STY", "ZELLIJ*", "SSH_CLIENT", "SSH_CONNECTION", "SSH_TTY", "SECURITYSESSIONID", "XDG_SESSION_*", "XDG_VTNR",
	"ALACRITTY_*", "GHOSTTY_*", "GNOME_TERMINAL_*", "ITERM_*", "KITTY_*", "KONSOLE_*", "LC_TERMINAL*", "VSCODE_*",
	"VTE_VERSION", "WEZTERM_*", "WT_*", "ATUIN_*", "STARSHIP_*", "INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID",
	"REINS_TREE_*",
}

// Environ returns a harness's environment: base without nesting markers and
// Reins's secrets, under each overlay in turn. An entry without "=" unsets a
// variable. Each variable appears once.
func Environ(base []string, overlays ...[]string) []string {
	entries := slices.Concat(base, private, slices.Concat(overlays...))
	env := make([]string, 0, len(entries))
	seen := make(map[string]bool, len(entries))
	for _, entry := range slices.Backward(entries) {
		name, _, set := split(entry)
		if set && !seen[name] {
			env = append(env, entry)
		}
		seen[name] = true
	}
	slices.Reverse(env)
	return env
}

// Fingerprint is equal for two environments in which a harness behaves alike.
// It does not reveal their values.
func Fingerprint(env []string) string {
	env = slices.DeleteFunc(Environ(env), func(entry string) bool {
		name, _, _ := split(entry)
		return slices.ContainsFunc(incidental, func(pattern string) bool {
			prefix, wild := strings.CutSuffix(pattern, "*")
			return name == pattern || wild && strings.HasPrefix(name, prefix)
		})
	})
	slices.Sort(env)
	sum := sha256.Sum256([]byte(strings.Join(env, "\x00")))
	return hex.EncodeToString(sum[:])
}

// Getenv returns a variable of env. On Windows, where PATH is Path, case is ignored.
func Getenv(env []string, key string) string {
	key, _, _ = split(key)
	for _, entry := range slices.Backward(env) {
		if name, value, _ := split(entry); name == key {
			return value
		}
	}
	return ""
}

// split returns an entry's name in the form in which the system compares names.
func split(entry string) (name, value string, set bool) {
	name, value, set = strings.Cut(entry, "=")
	if runtime.GOOS == "windows" {
		name = strings.ToUpper(name)
	}
	return name, value, set
}
