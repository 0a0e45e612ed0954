package rest

// A Folder is one step of a walk through the server's folders.
type Folder struct {
	Path    string      `json:"path"`
	Parent  string      `json:"parent,omitzero" doc:"Absent at the root."`
	Folders []Subfolder `json:"folders"`
	More    bool        `json:"more,omitzero" doc:"Set if there are too many to list."`
}

// A Subfolder is an entry of a [Folder].
type Subfolder struct {
	Name       string `json:"name"`
	Path       string `json:"path"`
	Repository bool   `json:"repository,omitzero" doc:"Whether it is the top of a git repository."`
}

// Skills are those that a session in some folder would have.
type Skills struct {
	Items    []Skill        `json:"items"`
	Problems []SkillProblem `json:"problems"`
}

// A Skill is a folder with a SKILL.md.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Dir         string `json:"dir"`
	Hidden      bool   `json:"hidden,omitzero" doc:"Set if models are not told of it."`
}

// A SkillProblem is something wrong with a skill's file.
type SkillProblem struct {
	Path    string `json:"path"`
	Message string `json:"message"`
	Skipped bool   `json:"skipped,omitzero" doc:"Set if the skill cannot be used."`
}

// Trust says whether a project's hooks, plugins and MCP commands may run.
type Trust struct {
	Project string `json:"project"`
	Trusted bool   `json:"trusted"`
}
