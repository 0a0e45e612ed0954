// Package e2e holds the tests and benchmarks that use Reins as a person does:
// through the built command, a process for each turn.
package e2e
