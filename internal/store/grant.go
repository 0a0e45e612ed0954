package store

import "context"

// Grant gives allow rules to a holder: a session's id or a project's folder.
func (s *Store) Grant(ctx context.Context, holder string, rules []string) error {
	return s.write(ctx, func(tx *batch) {
		for _, rule := range rules {
			tx.exec(`INSERT INTO grants VALUES ($1, $2) ON CONFLICT DO NOTHING`, holder, rule)
		}
	})
}

// Grants returns the rules that a session holds, itself or through its project.
func (s *Store) Grants(ctx context.Context, session, project string) ([]string, error) {
	return all(ctx, s.db, column[string], `SELECT rule FROM grants WHERE holder IN ($1, $2) ORDER BY holder, rule`, session, project)
}

// Trust lets a project's executable config run.
func (s *Store) Trust(ctx context.Context, project string) error {
	return s.write(ctx, func(tx *batch) { tx.exec(`INSERT INTO trusted VALUES ($1) ON CONFLICT DO NOTHING`, project) })
}

// Distrust takes back a project's trust and its grants.
func (s *Store) Distrust(ctx context.Context, project string) error {
	return s.write(ctx, func(tx *batch) {
		tx.exec(`DELETE FROM trusted WHERE project = $1`, project)
		tx.exec(`DELETE FROM grants WHERE holder = $1`, project)
	})
}

// Trusted reports whether a project is trusted.
func (s *Store) Trusted(ctx context.Context, project string) (bool, error) {
	return one[bool](ctx, s.db, `SELECT EXISTS (SELECT 1 FROM trusted WHERE project = $1)`, project)
}
