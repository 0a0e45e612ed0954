package rest

import "github.com/reins/reins/driver"

// Importables are a page of the native sessions of a workspace.
type Importables struct {
	Items    []Importable `json:"items"`
	Next     string       `json:"next,omitzero" doc:"The cursor of the next page, if there is one."`
	Problems []string     `json:"problems" doc:"Why some harnesses could not be listed."`
}

// An Importable is a native session, and what Reins has of it.
type Importable struct {
	driver.NativeSession
	Session string `json:"session,omitzero" doc:"The session that it was imported to or begun by."`
	Name    string `json:"name,omitzero" doc:"That session's name."`
}

// NewImport says what to import.
type NewImport struct {
	Dir     string `json:"dir,omitzero" doc:"The workspace. The default is the server's folder."`
	Harness string `json:"harness,omitzero" doc:"The only harness to look in."`
	ID      string `json:"id,omitzero" doc:"A native session's id, or a start of it. The default is the latest."`
	Export  []byte `json:"export,omitzero" doc:"The file of a JSON export, to import instead."`
	Name    string `json:"name,omitzero" doc:"A name for the session."`
}

// Imported is the outcome of an import.
type Imported struct {
	Session Session  `json:"session"`
	New     bool     `json:"new" doc:"Whether the import created the session."`
	Runs    int      `json:"runs" doc:"How many it added."`
	Notices []string `json:"notices" doc:"What could not be read."`
}

// A NativeCommand opens a session in its harness's own CLI, on the server's machine.
type NativeCommand struct {
	Args   []string `json:"args" doc:"The program and its arguments."`
	Dir    string   `json:"dir"`
	Env    []string `json:"env,omitzero" doc:"Variables, as KEY=VALUE."`
	Line   string   `json:"line" doc:"All of that, quoted for a shell."`
	Missed int      `json:"missed" doc:"How many of the session's turns the harness has not seen."`
}
