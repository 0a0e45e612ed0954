package qwen

import (
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// gate makes Qwen Code ask: a rule to ask outranks every rule that allows. What
// skips the rules, as a subagent's edit or a PermissionRequest hook does, is left
// to our own hook.
func (p *plan) gate() error {
	edits := []string{"edit", "write_file", "notebook_edit"}
	commands := []string{"run_shell_command", "monitor"}
	p.ours.Add("permissions.ask", slices.Concat(edits, commands, []string{
		"read_file", "glob", "grep_search", "list_directory", "zoom_image", "display_image", "web_fetch", "web_search",
		"mcp__*", "read_mcp_resource", "save_memory", "artifact", "image_gen", "lsp",
	})...)

	// These change its mode or its folder, start turns by themselves, or ask in a form of their own.
	hidden := []string{
		"enter_plan_mode", "exit_plan_mode", "enter_worktree", "exit_worktree",
		"cron_create", "cron_list", "cron_delete", "loop_wakeup", "ask_user_question",
	}
	switch p.Policy.Permission {
	case driver.ReadOnly:
		hidden = append(hidden, edits...)
		fallthrough
	case driver.NoShell:
		// Hidden, it would fail the turn at the third call that an earlier turn inspires.
		p.ours.Add("permissions.deny", "run_shell_command(*)")
		hidden = append(hidden, "monitor")
	default:
	}
	if p.Hub != nil && !p.Hub.KeepNative {
		hidden = append(hidden, "skill", "todo_write", "get_goal", "update_goal", "propose_goal", "record_artifact", "report_findings")
		p.ours.Add("skills.disabledLevels", "project", "user", "extension", "bundled")
	}
	if p.Hub != nil && !p.Hub.KeepNative || !p.canDelegate() {
		hidden = append(hidden, "agent", "list_agents", "send_message", "workflow", "create_sub_session", "team_create")
	}
	p.ours.Add("tools.disabled", hidden...)

	if p.Gate != "" {
		hooks, _ := p.ours.Get("hooks.PreToolUse").([]any)
		hook := object{"type": "http", "name": "reins", "url": p.Gate}
		p.ours.Set("hooks.PreToolUse", append(slices.Clip(hooks), object{"hooks": []object{hook}}))
		if allowed := p.list("security.allowedHttpHookUrls"); allowed != nil {
			p.ours.Set("security.allowedHttpHookUrls", append(slices.Clip(allowed), p.Gate))
		}
	}
	return p.discloseUnhooked()
}

func (p *plan) hooksOff() bool { return p.get("disableAllHooks") == true }

// canDelegate reports whether its own subagents can be let run.
func (p *plan) canDelegate() bool {
	switch agents := p.untrustedAgents(); {
	case p.hooksOff():
		p.notify("harness", "Qwen Code runs without its own subagents: disableAllHooks turns off the hook that gates their edits.")
	case agents != "":
		p.notify("trust", "Qwen Code runs without its own subagents, as %s may name programs and the project is not trusted."+
			" Run `reins trust` to turn them on.", agents)
	default:
		return true
	}
	return false
}

// discloseUnhooked reports the tools that no rule of ours can name.
func (p *plan) discloseUnhooked() error {
	if !p.hooksOff() || p.text("tools.discoveryCommand") == "" {
		return nil
	}
	return p.Host.Disclose(driver.Leak{
		Kinds:  []event.Kind{event.Other},
		Reason: "may call the tools of tools.discoveryCommand without asking, as disableAllHooks is set",
	})
}
