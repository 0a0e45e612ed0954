package cli

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/lease"
)

func (a *app) databaseFlag(root *cobra.Command) {
	root.PersistentFlags().StringVar(&a.database, "database", "", "use the PostgreSQL database at this `URL`, or none")
}

// checkDatabase refuses an empty --database, which is what an unset variable
// gives, rather than use another store.
func checkDatabase(cmd *cobra.Command, _ []string) error {
	if flag := cmd.Flag("database"); flag != nil && flag.Changed && flag.Value.String() == "" {
		return errors.New("--database is empty; give a postgres:// URL, or none for this home's own store")
	}
	return nil
}

const usedDatabase = "this home has used a PostgreSQL database"

// forgotDatabase reports whether the home's own store is in use only because no
// database is named, as under cron or sudo, though the home has used one.
func (a *app) forgotDatabase(rt *reins.Runtime) bool {
	return lease.HasHomeID(backstage.UpkeepOf(rt).DataDir) && cmp.Or(a.database, os.Getenv("REINS_DATABASE"), configured().Database) == ""
}

// scriptedDatabase is only ever one that the flag names: on any other, the
// scripted model could be handed real work.
func (a *app) scriptedDatabase() string {
	if a.database == "" && cmp.Or(os.Getenv("REINS_DATABASE"), configured().Database, reins.NoDatabase) != reins.NoDatabase {
		a.warn("--scripted uses this home's own store; name your database with --database to use that.")
	}
	return cmp.Or(a.database, reins.NoDatabase)
}
