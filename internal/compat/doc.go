// Package compat has only tests. They hold the code to what has been released, as
// docs/compatibility.md describes, and to the rules of its layout.
package compat
