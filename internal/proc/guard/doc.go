// Package guard is the process that stands between Reins and a harness on Unix,
// and kills all that the harness started once Reins is gone.
//
// The guard is the running binary, started again and diverted by this package's
// init, so an embedder calls nothing. It is a package of its own, with few
// imports, so that its init runs before those of the rest of the binary.
//
// It runs its arguments on its own stdio, which it then lets go of, and exits
// with the program's status when the whole tree is gone.
package guard
