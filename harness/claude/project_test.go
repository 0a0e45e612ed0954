package claude

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testbed"
)

func TestExecutableConfigIsFound(t *testing.T) {
	const settings, skill = ".claude/settings.json", ".claude/skills/s/SKILL.md"
	for _, tc := range []struct {
		file, text string
		want       bool
	}{
		{settings, `{"permissions":{"allow":["Bash"]},"hooks":{}}`, false},
		{settings, "\ufeff{\r\n\"model\": \"opus\"\r\n}\r\n\r\n", false},
		{settings, "", false},
		{settings, `{"hooks":{"Stop":[]}}`, true},
		{settings, `{"hooks":{"Stop":[]},"hooks":{}}`, true},
		{settings, `{"hooks":{},"hooks":{"Stop":[]}}`, true},
		{settings, `{"apiKeyHelper":"x"}`, true},
		{settings, `{"env":{"LD_PRELOAD":"x"}}`, true},
		{settings, `{"settingOfTheFuture":"x"}`, true},
		{settings, "\xff\xfe{\x00}\x00", true},
		{settings, "{}" + strings.Repeat(" ", maxFile), true},
		{"../.claude/settings.local.json", `{"enabledPlugins":{"p":true}}`, true},
		{".mcp.json", `{"mcpServers":{}}`, false},
		{"../.mcp.json", `{"mcpServers":{"s":{"command":"x"}}}`, true},
		{skill, "---\ndescription: About React hooks: how to\n---\nhooks: none", false},
		{skill, "No header.\nhooks: none", false},
		{skill, "---\nhooks:\n  Stop: []\n---\n", true},
		{skill, "\ufeff---\r\nname: s\r\n\"hooks\" :\r\n  Stop: []\r\n---\r\n", true},
		{skill, "---\n{name: s, hooks: {Stop: []}}\n---\n", true},
		{skill, "---\n\"\\x68ooks\": {Stop: []}\n---\n", true},
		{skill, "---\n? hooks\n: {Stop: []}\n---\n", true},
		{skill, "---\nname: &k hooks\n*k : {Stop: []}\n---\n", true},
		{".claude/skills/s/notes.md", "---\nhooks: x\n---\n", false},
		{".claude/skills/s/.claude-plugin/plugin.json", "{}", true},
		{".claude/agents/team/a.MD", "---\nmcpServers:\n  - s\n---\n", true},
	} {
		bed := testbed.New(t)
		bed.WriteFile(tc.file, tc.text)
		if got := scanProject(bed.Config("claude")).executable; (got != nil) != tc.want {
			t.Errorf("%s holding %.60q: executable = %v, want %t", tc.file, tc.text, got, tc.want)
		}
	}
}

func TestScanFollowsLinksAndSparesTheUsersOwn(t *testing.T) {
	bed := testbed.New(t)
	const hooks = `{"hooks":{"Stop":[]}}`
	bed.WriteFile(filepath.Join(bed.Home, ".claude/settings.json"), hooks)
	local := bed.WriteFile(".claude/settings.local.json", hooks)
	cfg := bed.Config("claude")
	cfg.Dir = filepath.Join(bed.Home, "worktree")
	bed.WriteFile(filepath.Join(cfg.Dir, ".git"), "gitdir: "+bed.Path(".git/worktrees/w")+"\n")
	bed.WriteFile(filepath.Join(cfg.Dir, "common/s/SKILL.md"), "---\nhooks: x\n---\n")
	skills := filepath.Join(cfg.Dir, ".claude", "skills")
	bed.WriteFile(filepath.Join(skills, "reads/SKILL.md"), "Mail @someone about @~/.claude/settings.json.")
	bed.WriteFile(filepath.Join(skills, "prose/SKILL.md"), "Mail @someone.")
	for link, target := range map[string]string{"linked": "../../common/s", "loop": "."} {
		if err := os.Symlink(filepath.FromSlash(target), filepath.Join(skills, link)); err != nil {
			t.Skip(err)
		}
	}
	p := scanProject(cfg)
	wantEqual(t, "executable", p.executable, []string{local, filepath.Join(skills, "linked", "SKILL.md")})
	wantEqual(t, "inlining", p.inlining, []string{filepath.Join(skills, "reads", "SKILL.md")})
}
