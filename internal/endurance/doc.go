// Package endurance holds the tests that treat Reins badly, or for long: a seeded
// campaign of faults, and a soak. docs/testing.md describes both.
package endurance
