package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A copiedTable says how a [Copy] treats one. Its columns are found by asking SQLite.
type copiedTable struct {
	name string
	// key is SQL for the session that a row goes with or, if the table is loose,
	// for a text that tells the row from all others.
	key   string
	loose bool
	// merge, if set, is a condition on the rows to add, of which the database may have some already.
	merge string
	// named is the advice for a clash, if the rows have unique names.
	named string
}

// copiedTables puts each table after those that it refers to.
func copiedTables() []copiedTable {
	const all = "TRUE"
	const tokenHolds = "token IS NULL OR token IN (SELECT hash FROM tokens)"
	tables := []copiedTable{{name: "sessions", key: "id", named: "change one's name with `reins sessions rename`"}}
	for name := range strings.FieldsSeq("memos events blobs queue submits runs requests bindings commands origins unindexed checkpoints worktrees texts") {
		tables = append(tables, copiedTable{name: name, key: "session"})
	}
	return append(tables,
		copiedTable{name: "schedules", loose: true, key: "id", named: "remove one with `reins schedule remove`"},
		copiedTable{name: "tokens", loose: true, key: "hash", named: "end one with `reins tokens revoke`"},
		copiedTable{name: "links", loose: true, key: "code", merge: tokenHolds},
		copiedTable{name: "logins", loose: true, key: "cookie", merge: tokenHolds},
		copiedTable{name: "grants", loose: true, key: "holder || ' ' || rule", merge: all},
		copiedTable{name: "trusted", loose: true, key: "project", merge: all},
		copiedTable{name: "cooldowns", loose: true, key: "harness || ' ' || definition", merge: all},
		copiedTable{name: "quotas", loose: true, key: "harness || ' ' || name", merge: all},
		copiedTable{name: "spending", loose: true, key: "began || ' ' || run || ' ' || harness", merge: all},
	)
}

// unknownTables returns those of a home's own store that a copy would leave behind.
func unknownTables(ctx context.Context, q querier) ([]string, error) {
	known := []string{"trigrams", "edits"} // an index, and news for this store's watchers
	for _, t := range copiedTables() {
		known = append(known, t.name)
	}
	names, err := all(ctx, q, column[string],
		`SELECT name FROM pragma_table_list WHERE schema = 'main' AND type IN ('table', 'virtual') AND name NOT GLOB 'sqlite_*' ORDER BY name`)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(known, name) }), err
}

func (t copiedTable) item(key string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(t.name+" "+key)))
}

func (c *copying) wants(t copiedTable, key string) bool {
	if !t.loose {
		_, wanted := c.wanted[key]
		return wanted
	}
	_, copied := c.earlier[t.item(key)]
	return !copied
}

// table streams the wanted rows into the database, and compares what that then holds.
func (c *copying) table(ctx context.Context, t copiedTable) error {
	row, err := rowOf(ctx, c.from, t.name)
	if err != nil {
		return err
	}
	into, columns := t.name, strings.Join(row.columns, ", ")
	if t.merge != "" {
		into = "new_" + t.name
		if _, err := c.to.Exec(ctx, `CREATE TEMPORARY TABLE `+into+` (LIKE `+t.name+`) ON COMMIT DROP`); err != nil {
			return err
		}
	}
	sent, err := c.send(ctx, t, row, into)
	if err != nil || sent.rows == 0 {
		return err
	}
	var found tally
	written, _ := c.to.Query(ctx, `SELECT `+columns+` FROM `+into+` WHERE xmin = pg_current_xact_id()::xid`) // it has the error
	if _, err := pgx.ForEachRow(written, row.fields, func() error { found.add(row.values()); return nil }); err != nil {
		return err
	}
	if found != sent {
		return fmt.Errorf("the %d rows that were read back differ from the %d that were sent", found.rows, sent.rows)
	}
	if c.Rows[t.name] = sent.rows; t.merge != "" {
		_, err = c.to.Exec(ctx, `INSERT INTO `+t.name+` SELECT * FROM `+into+` WHERE `+t.merge+` ON CONFLICT DO NOTHING`)
	}
	return err
}

func (c *copying) send(ctx context.Context, t copiedTable, row *anyRow, into string) (sent tally, _ error) {
	// A fork takes the first of a session's texts, so their order matters.
	rows, err := c.from.QueryContext(ctx, `SELECT `+strings.Join(row.columns, ", ")+`, `+t.key+` FROM `+t.name+` ORDER BY rowid`)
	if err != nil {
		return sent, err
	}
	defer rows.Close()
	var key string
	fields := append(slices.Clip(row.fields), &key)
	_, err = c.to.CopyFrom(ctx, pgx.Identifier{into}, row.columns, pgx.CopyFromFunc(func() ([]any, error) {
		for rows.Next() {
			if err := rows.Scan(fields...); err != nil {
				return nil, err
			}
			if !c.wants(t, key) {
				continue
			}
			if t.loose {
				c.marks[t.item(key)] = ""
			}
			values := c.adapt(row)
			sent.add(values)
			return values, nil
		}
		return nil, rows.Err()
	}))
	return sent, err
}

// adapt returns a row's values as a shared store holds them.
func (c *copying) adapt(row *anyRow) []any {
	values := row.values()
	for i, name := range row.columns {
		if name == "home" {
			values[i] = c.home
		}
	}
	return escapeAll(values)
}

// An anyRow takes a row of a table from either database, in the same types.
type anyRow struct {
	columns []string
	fields  []any
}

func rowOf(ctx context.Context, q querier, table string) (*anyRow, error) {
	var row anyRow
	var name, kind string
	err := each(ctx, q, []any{&name, &kind}, func() bool {
		var field any
		switch kind {
		case "BIGINT", "INTEGER":
			field = new(sql.NullInt64)
		case "DOUBLE PRECISION":
			field = new(sql.NullFloat64)
		case "BOOLEAN":
			field = new(sql.NullBool)
		case "BYTEA":
			field = new([]byte)
		default:
			field = new(sql.NullString)
		}
		row.columns, row.fields = append(row.columns, name), append(row.fields, field)
		return true
	}, `SELECT name, type FROM pragma_table_info($1) WHERE name <> 'rowid'`, table)
	return &row, err
}

func (r *anyRow) values() []any {
	values := make([]any, len(r.fields))
	for i, field := range r.fields {
		if data, ok := field.(*[]byte); ok {
			values[i] = append([]byte{}, *data...) // an empty one is not NULL
		} else {
			values[i], _ = field.(driver.Valuer).Value() // these never fail
		}
	}
	return values
}

// A tally stands for a set of rows, in whatever order they come.
type tally struct {
	rows int64
	sum  uint64
}

func (t *tally) add(values []any) {
	digest := sha256.New()
	for _, value := range values {
		switch v := value.(type) {
		case string:
			fmt.Fprintf(digest, "%d:%s", len(v), v)
		case []byte:
			fmt.Fprintf(digest, "%d:%s", len(v), v)
		default:
			fmt.Fprintf(digest, "%v;", v)
		}
	}
	t.rows++
	t.sum += binary.BigEndian.Uint64(digest.Sum(nil))
}
