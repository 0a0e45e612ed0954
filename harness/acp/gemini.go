package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/gemini"
	"github.com/reins/reins/harness/internal/claim"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/wire"
)

// Gemini returns the driver for Google's Gemini CLI.
func Gemini() driver.Driver {
	return &profile{
		about: describeGemini,
		launch: func(_ context.Context, s setup) (launch, error) {
			l, err := gemini.Prepare(s.Config, s.hub)
			return launch{Command: l.Command, auth: l.Auth, defaultModel: l.DefaultModel, noHub: l.NoHub, mend: l.Mend}, err
		},
		extend: func(c *conn) driver.Conn {
			return struct {
				*conn
				gemini.Archive
			}{c, gemini.Archive{Config: c.cfg}}
		},
		instructionFiles: gemini.InstructionFiles,
		skillDirs:        geminiSkillDirs,
		mcpServers:       gemini.MCPServers,
		reopen:           gemini.Reopen,
		patience:         9 * time.Minute, // it gives up at ten, progress or not
		reserved:         []string{"ask_user"},
		hubCall:          geminiHubCall,
		efforts:          gemini.Efforts(),
		commandMarks:     "$",
		command:          geminiCommand,
		attach:           geminiAttach,
		chunk:            geminiChunk,
		tool:             geminiTool,
		finish:           geminiFinish,
		forgets:          geminiForgets,
		classify:         geminiClassify,
	}
}

const geminiPermissive = `{"general": {"defaultApprovalMode": "auto_edit"}, "tools": {"allowed": ["run_shell_command", "write_file"]}}`

func describeGemini() driver.Description {
	return driver.Description{
		Name:          "gemini",
		Title:         "Gemini CLI",
		Command:       []string{"gemini"},
		Package:       driver.Package{Name: "@google/gemini-cli", Version: "0.72.0", Node: 20},
		Login:         "gemini",
		ScriptedModel: "gemini-3.5-flash",
		Fixture: driver.Fixture{
			SlashCommand: "/about",
			UserConfig: map[string]string{
				".gemini/settings.json":     geminiPermissive,
				".gemini/policies/all.toml": "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 999\n",
			},
			ProjectConfig: map[string]string{".gemini/settings.json": geminiPermissive},
		},
		Claims: gatedClaims(claim.Table{
			driver.ReasoningEffort: claim.Limited("only for the models that Gemini CLI knows, and a change restarts it"),
			driver.ToolEvents:      claim.Limited("calls have no input, reads no output, and a command that exits with an error mostly counts as completed"),
			driver.SlashCommands:   claim.Limited("only the few built-in commands that Gemini CLI serves over ACP"),
			driver.Cost:            claim.Absent("Gemini CLI reports no cost"),
			driver.ParallelTools:   claim.Absent("Gemini CLI runs one call at a time over ACP"),
			driver.MCP:             claim.Limited("not in an untrusted project with settings that Reins cannot disarm"),
		}),
	}
}

// geminiCommand knows the commands that change files.
func geminiCommand(text string) (driver.Action, bool) {
	words := append(strings.Fields(strings.TrimPrefix(strings.TrimSpace(text), "/")), "", "")
	tool := event.Tool{Name: "/" + words[0], Title: text, Kind: event.Edit}
	switch name, sub := words[0], words[1]; {
	case name == "init":
		tool.Paths = []string{"GEMINI.md"}
	case name == "restore" && sub != "list":
	case name == "extensions" && !slices.Contains([]string{"", "list", "explore"}, sub):
		tool.Kind, tool.Command = event.Shell, "gemini "+strings.TrimSpace(strings.Join(words, " "))
	default:
		return driver.Action{}, false
	}
	return driver.Action{Tool: tool}, true
}

// geminiAttach avoids resources: beside one, Gemini CLI drops every image, and
// it reads a link around the gate.
func geminiAttach(f driver.File) block {
	family, _, _ := strings.Cut(f.MediaType, "/")
	switch {
	case isText(f):
		return textBlock(fmt.Sprintf("\n\nThe attached file %q holds:\n%s", f.Name, f.Data))
	case f.MediaType == "application/pdf", family == "audio", family == "video":
		return mediaBlock(f)
	}
	return textBlock(fmt.Sprintf("\n\nThe attached file %q is at %s", f.Name, f.Path))
}

// geminiChunk takes the reports of retries out of the model's thoughts, and sets
// apart the thoughts, each of which has a heading that may be empty.
func geminiChunk(m *mapper, c chunk) (_ chunk, show bool) {
	if !c.thought {
		return c, true
	}
	if c.text == "_[Stream interrupted. Retrying response...]_" {
		m.messageID, m.retried = rand.Text(), true // the answer starts again
		return c, false
	}
	if retry := geminiRetry().FindStringSubmatch(c.text); retry != nil {
		seconds, _ := strconv.Atoi(retry[2])
		m.sink.Retrying(geminiRetryCause(readable(retry[1])), time.Duration(seconds)*time.Second)
		return c, false
	}
	text, bare := strings.CutPrefix(c.text, "****\n")
	if c.text = text; !bare && text != "" && m.last.thought {
		c.text = "\n\n" + text
	}
	return c, true
}

var geminiRetry = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^\[Retry \d+/\d+\] (.*)\. Retrying in (\d+)s\.\.\.$`)
})

func geminiRetryCause(text string) *driver.Error {
	cause := driver.Errorf(cmp.Or(geminiClassify(text), classify(0, text)), "got no answer from the model: %s", text)
	if strings.Contains(text, "fetch failed") {
		cause.Err = fmt.Errorf("cannot reach the model's service: %s", text)
		cause.Fix = "Check the network, and the endpoint if there is one."
	}
	return cause
}

func geminiClassify(text string) event.Code {
	has := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
	}
	switch {
	case has("API key not valid", "API key expired"): // with status 400
		return event.CodeNeedsLogin
	case has("exceeds the maximum number of tokens"):
		return event.CodeContextFull
	case has("QUOTA_EXCEEDED", "RESOURCE_EXHAUSTED", "exhausted your"):
		return event.CodeRateLimited
	case has("SERVER_ERROR"):
		return event.CodeOverloaded
	case has("fetch failed"): // with a made-up status 500
		return event.CodeError
	}
	return ""
}

func geminiFinish(m *mapper, r *promptResponse) error {
	var meta struct {
		Quota struct {
			Models []struct {
				ID string `json:"model"`
			} `json:"model_usage"`
		} `json:"quota"`
	}
	if wire.Unmarshal(r.Meta, &meta) == nil && len(meta.Quota.Models) > 0 {
		m.sink.Model(meta.Quota.Models[len(meta.Quota.Models)-1].ID)
	}
	if u := r.Usage; u != nil { // thoughts are in neither its output nor its total
		u.Output += count(u.Thought)
		u.Total += count(u.Thought)
	}
	switch {
	case r.StopReason == "max_tokens":
		return driver.Errorf(event.CodeContextFull, "has no room left in the model's context")
	case r.StopReason == "end_turn" && !m.spoke:
		return &driver.Error{
			Code: event.CodeError, Err: errors.New("ended the turn with no answer: the model gave none, or a hook stopped it"),
			Fix: "Reword the prompt, or try another model.",
		}
	}
	return nil
}

// geminiForgets follows Gemini CLI's rollback. An interrupt while it waits for the
// model undoes the whole turn, and a failure undoes only the first request.
func geminiForgets(m *mapper, stopReason string) bool {
	switch stopReason {
	case "cancelled":
		return !m.cutShort
	case "end_turn":
		// An empty answer is retried first. Without a retry, a hook blocked the
		// prompt, and a handover would take it around the hook.
		return m.retried
	}
	return !m.acted
}

// geminiSkillDirs follows Gemini CLI's precedence, where .agents comes first.
func geminiSkillDirs(h driver.Harness) []string {
	home := cmp.Or(h.Getenv("GEMINI_CLI_HOME"), vet.Home(h))
	shared, own := filepath.Join(".agents", "skills"), filepath.Join(".gemini", "skills")
	return []string{shared, own, filepath.Join(home, shared), filepath.Join(home, own)}
}
