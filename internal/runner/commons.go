package runner

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/reins/reins/internal/checkpoint"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/hub"
	"github.com/reins/reins/internal/mount"
	"github.com/reins/reins/internal/secret"
	"github.com/reins/reins/internal/skill"
	"github.com/reins/reins/tool"
)

// Commons is what the runners of one runtime share.
type Commons struct {
	Hub   hub.Server
	Tools []tool.Tool
	MCP   map[string]config.MCP
	// Key opens the servers of an [Order].
	Key       secret.Key
	Subagents config.Subagents
	// Checkpoints can be read even if NoCheckpoints says to take no more.
	Checkpoints   checkpoint.Store
	NoCheckpoints bool
	// Env is what MCP servers inherit.
	Env []string
	// Skills finds those of a workspace, and the user's own unless told not to.
	Skills func(dir string, noUserConfig bool) ([]skill.Skill, []skill.Problem)
	// Experts finds those of a workspace in a project, and the user's own.
	Experts func(dir, project string) expert.Set

	mu    sync.Mutex
	trees map[treeKey]*tree
}

type treeKey struct {
	root         string
	noUserConfig bool
	// servers stands for the session's own MCP servers.
	servers string
}

// A tree is what a session shares with all the subagents below it.
type tree struct {
	key     treeKey
	servers map[string]config.MCP
	toolbox *hub.Toolbox
	// members counts the runners that have joined. Commons.mu guards it.
	members int
	// hiring keeps two tasks from both creating the session of a team's member.
	hiring sync.Mutex

	mu sync.Mutex
	// working counts the unfinished runs of each subagent, by path.
	working map[string]int
}

// join makes r a member of the tree that a run belongs to, whose MCP servers are
// started if it is the first.
func (r *Runner) join(ctx context.Context, o Order) {
	own := maps.Clone(o.MCP)
	for name, def := range own {
		own[name] = mount.Unseal(def, r.Commons.Key)
	}
	key := treeKey{o.root(r.Session), o.NoUserConfig, fmt.Sprintf("%#v", own)}
	if r.tree != nil && r.tree.key == key {
		return
	}
	r.leave(ctx)
	c := r.Commons
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.trees[key] == nil {
		mounts := map[string]*mount.Server{}
		servers := map[string]config.MCP{}
		maps.Copy(servers, c.MCP)
		maps.Copy(servers, own)
		for name, def := range servers {
			mounts[name] = mount.Start(name, def, mount.Options{Dir: r.Dir, Env: c.Env, Start: r.Limits.Start})
		}
		skills := func() ([]skill.Skill, []skill.Problem) { return c.Skills(r.Dir, key.noUserConfig) }
		if c.trees == nil {
			c.trees = map[treeKey]*tree{}
		}
		c.trees[key] = &tree{key: key, servers: servers, toolbox: hub.NewToolbox(c.Tools, mounts, skills), working: map[string]int{}}
	}
	r.tree = c.trees[key]
	r.tree.members++
}

// leave undoes join. The last member stops the servers.
func (r *Runner) leave(ctx context.Context) {
	t, c := r.tree, r.Commons
	if r.tree = nil; t == nil {
		return
	}
	c.mu.Lock()
	t.members--
	last := t.members == 0
	if last {
		delete(c.trees, t.key)
	}
	c.mu.Unlock()
	if !last {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, r.Limits.Grace)
	defer cancel()
	if err := t.toolbox.Close(ctx); err != nil {
		r.Logger.Warn("stopping MCP servers", "error", err)
	}
}
