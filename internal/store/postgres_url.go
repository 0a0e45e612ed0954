package store

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connections = 12
	// stall is how long a process may hold locks without a word, as one that is frozen does.
	stall = 5 * time.Second
	// silence is how long the server's host may leave a packet unanswered.
	silence = 15 * time.Second
)

// ErrBadURL means that what should name a database cannot.
var ErrBadURL = errors.New("the database's URL is malformed")

func parseURL(text string) (*pgxpool.Config, error) {
	// A password with a bare / or ? in it parses as other parts, so no part is quoted.
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	scheme = strings.ToLower(scheme)
	text = scheme + "://" + rest
	u, err := url.Parse(text)
	if err != nil || scheme != "postgres" && scheme != "postgresql" || strings.Contains(rest, "#") ||
		strings.Contains(u.EscapedPath(), "@") || u.Path == "" && strings.Contains(u.RawQuery, "@") {
		return nil, fmt.Errorf("%w; write postgres://USER:PASSWORD@HOST:5432/NAME, "+
			"with any of @ / ? # %% or a space in the password percent-encoded", ErrBadURL)
	}
	config, err := pgxpool.ParseConfig(text)
	if err != nil {
		if parsing, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
			parsing.ConnString = ""
		}
		return nil, fmt.Errorf("%w: %s", ErrBadURL, strings.TrimPrefix(err.Error(), "cannot parse ``: "))
	}
	if !u.Query().Has("pool_max_conns") {
		config.MaxConns = connections
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, 10*time.Second)
	// A host that has vanished sends no reset, and the system would wait for many minutes.
	dialer := net.Dialer{
		Timeout: conn.ConnectTimeout, Control: limitSilence,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: silence / 3, Interval: silence / 3, Count: 2},
	}
	conn.DialFunc = dialer.DialContext
	params := conn.RuntimeParams
	params["application_name"] = cmp.Or(params["application_name"], "reins")
	params["search_path"] = "reins"
	params["client_encoding"] = "UTF8"
	params["standard_conforming_strings"] = "on"
	params["default_transaction_isolation"] = "read committed"
	params["idle_in_transaction_session_timeout"] = strconv.FormatInt(stall.Milliseconds(), 10)
	params["lock_timeout"] = params["idle_in_transaction_session_timeout"]
	params["jit"] = "off" // compiling takes longer than any query here
	return config, nil
}

func whereabouts(c *pgx.ConnConfig) string {
	return fmt.Sprintf("database %q at %s", cmp.Or(c.Database, c.User), net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))))
}

// explain names the database of which err is, and the fix if there is a usual one.
func explain(c *pgx.ConnConfig, err error) error {
	name, where := cmp.Or(c.Database, c.User), whereabouts(c)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		var fix string
		switch refusal.Code {
		case pgerrcode.InvalidPassword:
			fix = "; check the user and the password, which is in the URL, PGPASSWORD or ~/.pgpass"
		case pgerrcode.InvalidAuthorizationSpecification:
			fix = "; check the user in the URL, and the server's pg_hba.conf"
		case pgerrcode.InvalidCatalogName:
			fix = fmt.Sprintf("; make it with: createdb --owner %s %s", c.User, name)
		case pgerrcode.InsufficientPrivilege:
			fix = fmt.Sprintf("; make %s the owner of the database, or of the schema reins in it", c.User)
		case pgerrcode.DuplicateTable:
			fix = "; the schema reins holds another program's tables, so use another database"
		case pgerrcode.TooManyConnections:
			fix = "; raise the server's max_connections, or lower pool_max_conns in the URL"
		case pgerrcode.UndefinedObject:
			fix = "; check the settings after the ? of the URL"
		}
		return fmt.Errorf("%s: %s%s", where, refusal.Message, fix)
	}
	if dialing, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("%s: %w; check that PostgreSQL runs there and can be reached", where, dialing.Err)
	}
	return fmt.Errorf("%s: %w", where, err)
}
