package rest

// An Undo says how far to go back. With no run it takes back the latest change:
// a run's, or an undo's.
type Undo struct {
	Run   string `json:"run,omitzero" doc:"Go back to before this run, and so undo all later ones too."`
	Force bool   `json:"force,omitzero" doc:"Overwrite files that have been changed since."`
}

// NoCheckpoints means that there is nothing to compare or to undo.
const NoCheckpoints Code = "no_checkpoints"
