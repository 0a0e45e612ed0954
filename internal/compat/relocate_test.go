//go:build unix

package compat

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const inventoryFile = "inventory.json"

// An inventory is what the version that wrote a home said of it.
type inventory struct {
	Root, Token string
	Shown       json.RawMessage
}

// unpack puts an archived home in a new folder, as if it had always been there.
func unpack(t *testing.T, archive []byte) inventory {
	read := func(tree fs.FS) (found inventory) {
		check(json.Unmarshal(must(fs.ReadFile(tree, inventoryFile)), &found))
		return found
	}
	tree, root := must(zip.NewReader(bytes.NewReader(archive), int64(len(archive)))), must(filepath.EvalSymlinks(t.TempDir()))
	old := read(tree).Root
	moves := []string{old, root}
	check(fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		digest := func(root string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(filepath.Join(root, name)))) }
		if filepath.Base(name) == ".git" { // checkpoints are filed under digests of a checkout and its repository
			moves = append(moves, digest(old), digest(root))
			name = filepath.Dir(name)
			moves = append(moves, digest(old), digest(root))
		}
		return err
	}))
	move := strings.NewReplacer(moves...).Replace
	check(fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if name = filepath.Clean(name); err != nil || entry.IsDir() {
			return os.MkdirAll(filepath.Join(root, move(name)), 0o700)
		}
		content := must(fs.ReadFile(tree, name))
		if !bytes.Contains(content, []byte{0}) {
			content = []byte(move(string(content)))
		}
		return os.WriteFile(filepath.Join(root, move(name)), content, 0o600)
	}))
	relocateStore(filepath.Join(root, "home", "reins.db"), moves)
	return read(os.DirFS(root))
}

// relocateStore replaces pairs of texts in every ordinary table, and knows no schema.
func relocateStore(file string, moves []string) {
	db := must(sql.Open("sqlite", file+"?_pragma=synchronous(off)"))
	defer db.Close()
	var updates []string
	rows := must(db.Query(`SELECT t.name, c.name, iif(c.type = 'TEXT', 'TEXT', 'BLOB')
		FROM pragma_table_list t, pragma_table_info(t.name) c
		WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT LIKE 'sqlite%' AND c.type IN ('TEXT', 'BYTEA')`))
	for rows.Next() {
		var table, column, kind string
		check(rows.Scan(&table, &column, &kind))
		replaced, found := `"`+column+`"`, "FALSE"
		for move := range slices.Chunk(moves, 2) {
			replaced = fmt.Sprintf("replace(%s, '%s', '%s')", replaced, move[0], move[1])
			found += fmt.Sprintf(" OR instr(%q, '%s')", column, move[0])
		}
		updates = append(updates, fmt.Sprintf("UPDATE %q SET %q = CAST(%s AS %s) WHERE %s", table, column, replaced, kind, found))
	}
	check(rows.Err())
	must(db.Exec(strings.Join(updates, ";")))
}
