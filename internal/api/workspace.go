package api

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/workspace"
)

const maxFolders = 2000

func (s *Server) workspaceRoutes() {
	g := group{s, "workspaces"}
	answer(g, route{id: "listFolders", pattern: "GET /v1/folders", summary: "List the folders in a folder"}, listFolders)
	answer(g, route{id: "findFiles", pattern: "GET /v1/files", summary: "Find a workspace's files by name, the best match first"}, findFiles)
	answer(g, route{id: "listSkills", pattern: "GET /v1/skills", summary: "List the skills that a session would have"}, s.listSkills)
	answer(g, route{id: "listExperts", pattern: "GET /v1/experts", summary: "List the experts and teams that a session can use"}, s.listExperts)
	answer(g, route{id: "getTrust", pattern: "GET /v1/trust", summary: "Say whether a project is trusted"},
		func(ctx context.Context, in *project) (trust rest.Trust, err error) {
			trust.Project, trust.Trusted, err = s.Runtime.Trusted(ctx, in.Dir)
			return trust, err
		})
	answer(g, route{id: "trustProject", pattern: "PUT /v1/trust", summary: "Let a project's hooks, plugins and MCP commands run"},
		func(ctx context.Context, in *project) (rest.Trust, error) {
			root, err := s.Runtime.Trust(ctx, in.Dir)
			return rest.Trust{Project: root, Trusted: true}, err
		})
	answer(g, route{id: "distrustProject", pattern: "DELETE /v1/trust", summary: "Take that back, with the project's lasting approvals"},
		func(ctx context.Context, in *project) (rest.Trust, error) {
			root, err := s.Runtime.Distrust(ctx, in.Dir)
			return rest.Trust{Project: root}, err
		})
}

// A Workspace is the part of an input that names a folder.
type Workspace struct {
	Dir string `query:"dir" doc:"The workspace. The default is the server's folder."`
}

// A project has no default, as trust should not go astray.
type project struct {
	Dir string `query:"dir" required:"true" doc:"Any folder of the project."`
}

// folder returns the absolute path of a folder, in whose name ~ is the user's home.
func folder(name string) (string, error) {
	if fspath.InHome(name) {
		if home, err := os.UserHomeDir(); err == nil {
			name = fspath.Expand(home, name)
		}
	}
	path, err := filepath.Abs(name)
	if err != nil || !fspath.IsFolder(path) {
		return "", rest.Problemf(rest.Invalid, "%s is not a folder; name one that exists", name)
	}
	return path, nil
}

func listFolders(_ context.Context, in *struct {
	Path   string `query:"path" doc:"The default is the server's folder, and ~ is the user's home."`
	Hidden bool   `query:"hidden" doc:"Include those whose names begin with a dot."`
}) (f rest.Folder, err error) {
	if f.Path, err = folder(in.Path); err != nil {
		return f, err
	}
	if parent := filepath.Dir(f.Path); parent != f.Path {
		f.Parent = parent
	}
	entries, err := os.ReadDir(f.Path)
	if errors.Is(err, fs.ErrPermission) {
		return f, rest.Problemf(rest.Forbidden, "you may not read %s; choose another folder", f.Path)
	}
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int {
		return strings.Compare(strings.ToLower(a.Name()), strings.ToLower(b.Name()))
	})
	for _, e := range entries {
		path := filepath.Join(f.Path, e.Name())
		if e.Type().IsRegular() || !in.Hidden && strings.HasPrefix(e.Name(), ".") || !fspath.IsFolder(path) {
			continue
		}
		if f.More = len(f.Folders) == maxFolders; f.More {
			break
		}
		_, absent := os.Lstat(filepath.Join(path, ".git"))
		f.Folders = append(f.Folders, rest.Subfolder{Name: e.Name(), Path: path, Repository: absent == nil})
	}
	return f, err
}

func findFiles(ctx context.Context, in *struct {
	Workspace
	Search string `query:"search" maxLength:"1000"`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"20"`
}) (rest.List[string], error) {
	dir, err := folder(in.Dir)
	if err != nil {
		return rest.List[string]{}, err
	}
	return whole(workspace.Files(ctx, dir, in.Search, in.Limit))
}

func (s *Server) listSkills(_ context.Context, in *Workspace) (rest.Skills, error) {
	skills, problems, err := s.Runtime.Skills(in.Dir)
	return rest.Skills{
		Items:    each(skills, func(skill reins.Skill) rest.Skill { return rest.Skill(skill) }),
		Problems: each(problems, func(p reins.SkillProblem) rest.SkillProblem { return rest.SkillProblem(p) }),
	}, err
}
