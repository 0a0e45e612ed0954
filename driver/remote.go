package driver

import "time"

// A Remote says where a harness runs that is under another Reins.
type Remote struct {
	// URL is that of the server.
	URL string
	// TokenEnv names the variable that holds its token. No harness inherits it.
	TokenEnv string
	// Harness and Dir are the server's own name for the harness, and the workspace there.
	Harness, Dir string
	// CAFile, if set, has the only certificates that the server's may be signed by.
	CAFile string
	// AllowHTTP lets the token travel unencrypted to another machine.
	AllowHTTP bool
	// Patience is how long the link may be down before a run ends on both sides.
	// Zero is a minute.
	Patience time.Duration
}

// A Mandate is all that a run may do, for the gate of another Reins to keep. Only
// that one sees the files, and so can judge a path.
type Mandate struct {
	Permission Permission
	// Planning is set if the run is read-only until a plan is accepted, and has
	// Permission from then on.
	Planning bool
	// Allow holds the grants too. A rule about this workspace is given a second
	// time, in a form that starts from any workspace.
	Allow, Deny []string
	// Safe are the rules for commands that only look.
	Safe []string
	// Only are lists of patterns. A tool of the kind other must be on each.
	Only [][]string
	// Trust is set if the person trusts this run, whatever its project.
	Trust bool
	// BestEffort puts up with a promise that the harness cannot keep. NoLeaks
	// refuses one that edits or runs commands unasked, as nobody chose it.
	BestEffort, NoLeaks bool

	MaxCost          float64
	MaxTokens        int64
	NativeTools, Raw bool
}
