package event

// FilesChanged lists what changed in the workspace during a run, however it was done.
type FilesChanged struct {
	Files []FileChange `json:"files"`
}

// A FileChange is one file that differs between two states of a repository.
type FileChange struct {
	// Path is slash-separated, from the top of the repository. From is the
	// path before a rename.
	Path   string     `json:"path"`
	From   string     `json:"from,omitzero"`
	Status FileStatus `json:"status"`
	// Added and Removed count lines, of which a binary file has none.
	Added   int  `json:"added"`
	Removed int  `json:"removed"`
	Binary  bool `json:"binary,omitzero"`
}

// A FileStatus says how a file changed.
type FileStatus string

// The ways in which a file changes.
const (
	FileAdded    FileStatus = "added"
	FileModified FileStatus = "modified"
	FileDeleted  FileStatus = "deleted"
	FileRenamed  FileStatus = "renamed"
)

func (FilesChanged) Type() string { return "files.changed" }
