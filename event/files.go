package event

// FilesChanged lists what changed in the workspace during a run, however it was done.
type FilesChanged struct {
	Files []FileChange `json:"files"`
}

// FilesRestored records an undo. It belongs to no run.
type FilesRestored struct {
	// Files are what the undo did: one that a run had added is deleted here.
	Files []FileChange `json:"files"`
	// Runs are those whose changes it took back. Redone are those whose changes
	// it brought back, by undoing an undo.
	Runs   []string `json:"runs,omitzero"`
	Redone []string `json:"redone,omitzero"`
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

func (FilesChanged) Type() string  { return "files.changed" }
func (FilesRestored) Type() string { return "files.restored" }
