package api

import (
	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
)

func wireSettings(s reins.Settings) rest.Settings {
	return rest.Settings{
		Expert: s.Expert, Team: s.Team,
		Harness: s.Harness, Model: s.Model, Effort: s.Effort, Permission: s.Permission, Mode: rest.Mode(s.Mode),
		Fallback: s.Fallback, WaitForReset: s.WaitForReset, MaxCost: s.MaxCost, MaxTokens: s.MaxTokens,
		Allow: s.Allow, Deny: s.Deny, AddDirs: s.AddDirs, Trust: s.Trust, BestEffort: s.BestEffort, Exact: (*rest.Exact)(s.Exact),
		Instructions: s.Instructions, NoUserConfig: s.NoUserConfig, NativeTools: s.NativeTools, Raw: s.Raw,
	}
}

func ownSettings(s rest.Settings) reins.Settings {
	return reins.Settings{
		Expert: s.Expert, Team: s.Team,
		Harness: s.Harness, Model: s.Model, Effort: s.Effort, Permission: s.Permission, Mode: reins.Mode(s.Mode),
		Fallback: s.Fallback, WaitForReset: s.WaitForReset, MaxCost: s.MaxCost, MaxTokens: s.MaxTokens,
		Allow: s.Allow, Deny: s.Deny, AddDirs: s.AddDirs, Trust: s.Trust, BestEffort: s.BestEffort, Exact: (*reins.ExactRights)(s.Exact),
		Instructions: s.Instructions, NoUserConfig: s.NoUserConfig, NativeTools: s.NativeTools, Raw: s.Raw,
	}
}

func patchSettings(s *reins.Settings, p rest.SessionPatch) {
	patch(&s.Expert, p.Expert)
	patch(&s.Team, p.Team)
	patch(&s.Harness, p.Harness)
	patch(&s.Model, p.Model)
	patch(&s.Effort, p.Effort)
	patch(&s.Fallback, p.Fallback)
	patch(&s.WaitForReset, p.WaitForReset)
	patch(&s.MaxCost, p.MaxCost)
	patch(&s.MaxTokens, p.MaxTokens)
	patch(&s.Permission, p.Permission)
	patch(&s.Mode, (*reins.Mode)(p.Mode))
	patch(&s.Allow, p.Allow)
	patch(&s.Deny, p.Deny)
	patch(&s.AddDirs, p.AddDirs)
	patch(&s.Trust, p.Trust)
	patch(&s.BestEffort, p.BestEffort)
	patch(&s.Instructions, p.Instructions)
	patch(&s.NoUserConfig, p.NoUserConfig)
	patch(&s.NativeTools, p.NativeTools)
	patch(&s.Raw, p.Raw)
	if p.Exact != nil {
		s.Exact = (*reins.ExactRights)(p.Exact)
	}
}

func patch[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func wireSession(s reins.SessionInfo) rest.Session {
	return rest.Session{
		ID: s.ID, Name: s.Name, Title: s.Title, Dir: s.Dir, State: rest.SessionState(s.State), Settings: wireSettings(s.Settings),
		MCP: s.MCP, ForkedFrom: s.ForkedFrom, Parent: s.Parent, Created: s.Created, Updated: s.Updated, LastSeq: s.LastSeq,
		Group: s.Group, Worktree: wireWorktree(s.Worktree), Node: s.Node,
	}
}

func wireMessage(m reins.Message) rest.Message {
	return rest.Message{
		Role: rest.Role(m.Role), Run: m.Run, Time: m.Time, Source: m.Source,
		Text: m.Text, Attachments: m.Attachments, Tool: m.Tool, Failed: m.Failed,
	}
}

func ownServers(servers map[string]rest.MCPServer) map[string]reins.MCPServer {
	own := make(map[string]reins.MCPServer, len(servers))
	for name, server := range servers {
		own[name] = reins.MCPServer(server)
	}
	return own
}
