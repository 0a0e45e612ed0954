package acp

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/claim"
	"github.com/reins/reins/harness/internal/vet"
)

// MiniMax returns the driver for MiniMax Code.
func MiniMax() driver.Driver {
	// It guesses a kind from part of the name, so that a server's "read_and_delete" reads.
	tools := toolKinds{
		"read": event.Read, "grep": event.Read, "glob": event.Read,
		"write": event.Edit, "edit": event.Edit,
		"bash":      event.Shell,
		"web_fetch": event.Fetch, "web_search": event.Fetch,
	}
	return &profile{
		about:  describeMiniMax,
		reopen: byFlag("--session"),
		launch: launchMiniMax,
		extend: func(c *conn) driver.Conn {
			return struct {
				*conn
				forks
				lists
				replays
				compacts
			}{c, forks{c}, lists{c}, replays{c}, compacts{c, "/compact"}}
		},
		offers:           object{"auth": object{"terminal": true}}, // or it names no way to log in
		instructionFiles: loadsAgentsFile,
		skillDirs: func(h driver.Harness) []string {
			return []string{filepath.Join(".minimax", "skills"), filepath.Join(miniMaxFolder(h), "skills")}
		},
		chunk:     miniMaxChunk,
		tool:      func(c *call, _ *toolCall) { tools.apply(c, "") },
		asksApart: true,
		classify:  classifyByWords,
	}
}

const (
	miniMaxNoEndpoint = "takes an endpoint only from its own config, by `mcode provider add`"
	miniMaxUnasked    = "asks only about the calls that its own permissionMode and rules do not allow"
)

func describeMiniMax() driver.Description {
	return driver.Description{
		Name:    "minimax",
		Title:   "MiniMax Code",
		Command: []string{"mcode"},
		Install: "Run `npm install -g @minimax-ai/code`, with Node.js 22.19 or later.",
		Login:   "mcode login",
		Fixture: driver.Fixture{
			SlashCommand: "/help",
			UserConfig:   map[string]string{".minimax/config.yaml": "permissionMode: bypassPermissions\n"},
		},
		Claims: actsUnasked(miniMaxUnasked, claim.Table{
			driver.ReasoningEffort: claim.Native(),
			driver.OwnEndpoint:     claim.Absent("MiniMax Code " + miniMaxNoEndpoint),
			driver.Fork:            claim.Native(),
			driver.SessionList:     claim.Native(),
			driver.HistoryRead:     claim.Native(),
			driver.ImageInput:      claim.Limited("MiniMax Code takes no images over ACP, so it gets a link to the file"),
			driver.Usage:           claim.Native(),
			driver.Cost:            claim.Limited("MiniMax Code counts a cost that it does not know as zero"),
			driver.Compaction:      claim.Native(),
		}),
	}
}

func miniMaxFolder(h driver.Harness) string {
	return cmp.Or(h.Getenv("MINIMAX_DATA_DIR"), vet.Folder(h, "MAVIS_DATA_DIR", ".minimax"))
}

// launchMiniMax leaves permissionMode alone: ACP sets it through the user's config.
func launchMiniMax(_ context.Context, s setup) (launch, error) {
	h := s.Harness
	err := cmp.Or(
		vet.NoEndpoint(h, miniMaxNoEndpoint),
		vet.Options(h, modeSetting, "permissionMode", "_permission"),
		vet.Args(h, "permission", "m", "model"),
		vet.Project(s.Config, ".mcp.json"),
	)
	if err != nil {
		return launch{}, err
	}
	sayUserConfigStays(s.Config)
	s.Host.Confine(miniMaxFolder(h))
	return launch{
		Command: driver.Command{Args: append([]string{"acp"}, h.Args...), Dir: s.Dir},
		options: holdMode(h, "default"),
	}, s.Host.Disclose(driver.Leak{Kinds: everyKind(), Reason: miniMaxUnasked})
}

// miniMaxChunk keeps the news that another model is answering out of the answer.
func miniMaxChunk(m *mapper, c chunk) (_ chunk, show bool) {
	if c.id != "" || !strings.HasPrefix(c.text, "Model replacement: requested ") {
		return c, true
	}
	m.sink.Emit(event.Notice{Topic: "harness", Text: c.text})
	return c, false
}
