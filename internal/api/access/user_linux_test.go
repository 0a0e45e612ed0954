package access

import (
	"net"
	"os"
	"slices"
	"testing"
)

func TestSafetyTheOwnerOfAConnectionIsFound(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	conn, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if got := owners(conn.LocalAddr().(*net.TCPAddr).AddrPort()); !slices.Contains(got, os.Getuid()) {
		t.Errorf("got the users %v, want %d", got, os.Getuid())
	}
}
