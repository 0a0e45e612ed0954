package access

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Conceal keeps the user's other processes, such as a read-only agent, from
// finding the token in this one's environment or memory.
func Conceal() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// anotherUser reports whether r is known to come from neither this user nor root,
// who relays the connections of Windows to WSL.
func anotherUser(r *http.Request) bool {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return false
	}
	const localField, uidField = 1, 7
	// An IPv6 socket can reach an IPv4 address too.
	for table, addr := range map[string]netip.Addr{"tcp": peer.Addr(), "tcp6": netip.AddrFrom16(peer.Addr().As16())} {
		sockets, _ := os.ReadFile("/proc/net/" + table)
		local := socketName(addr, peer.Port())
		for line := range strings.Lines(string(sockets)) {
			f := strings.Fields(line)
			if len(f) > uidField && f[localField] == local && f[uidField] != "0" && f[uidField] != strconv.Itoa(os.Getuid()) {
				return true
			}
		}
	}
	return false
}

// socketName spells an address as the kernel's tables do.
func socketName(addr netip.Addr, port uint16) string {
	var name []byte
	for word := range slices.Chunk(addr.AsSlice(), 4) {
		name = fmt.Appendf(name, "%08X", binary.NativeEndian.Uint32(word))
	}
	return fmt.Sprintf("%s:%04X", name, port)
}
