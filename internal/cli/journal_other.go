//go:build !linux

package cli

func intoJournal() bool { return false }
