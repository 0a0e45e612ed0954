package cli

// readInBackground has nothing to do, as Windows has no job control.
func readInBackground() {}
