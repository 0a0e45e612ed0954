package sandbox

import "fmt"

func active(env []string) (Backstop, error) {
	b, noBubblewrap := bubblewrap(env)
	if noBubblewrap == nil {
		return b, nil
	}
	b, noLandlock := landlock()
	if noLandlock == nil {
		return b, nil
	}
	return b, fmt.Errorf("this machine has no sandbox (%w; %w): install bubblewrap, or use Linux 6.2 or later with Landlock on",
		noBubblewrap, noLandlock)
}
