package bell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func pair(t *testing.T, path string) (owner, client *socket) {
	t.Helper()
	owner, client = New(path).(*socket), New(path).(*socket)
	t.Cleanup(owner.Close)
	t.Cleanup(client.Close)
	owner.Host()
	return owner, client
}

func TestRingsGoBothWays(t *testing.T) {
	stale := filepath.Join(t.TempDir(), "s")
	if err := os.WriteFile(stale, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{stale, filepath.Join(t.TempDir(), strings.Repeat("long", 40))} {
		owner, client := pair(t, path)
		<-client.Changed() // the greeting, which covers what came before the connection
		if client.polling != nil {
			t.Fatalf("%s: the client polls", path)
		}

		changed := client.Changed()
		owner.Announce()
		<-changed

		called := owner.Called()
		client.Call()
		<-called

		changed = client.Changed()
		owner.Leave()
		<-changed
	}
}

func TestOwnerHearsAClientGo(t *testing.T) {
	owner, client := pair(t, filepath.Join(t.TempDir(), "s"))
	<-client.Changed()
	called := owner.Called()
	client.Close()
	<-called
}

func TestClientPollsWhereThereCanBeNoSocket(t *testing.T) {
	owner, client := pair(t, filepath.Join(t.TempDir(), "missing", "s"))
	if owner.listener != nil {
		t.Fatal("it listens in a folder that is not there")
	}
	<-client.Changed()
	<-client.Changed()
}
