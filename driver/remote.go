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
