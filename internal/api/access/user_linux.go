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
	return err == nil && slices.ContainsFunc(owners(peer), func(uid int) bool { return uid != 0 && uid != os.Getuid() })
}

// owners returns the users who have a socket at that address.
func owners(peer netip.AddrPort) (uids []int) {
	const localField, uidField = 1, 7
	// An IPv6 socket can reach an IPv4 address too.
	for table, addr := range map[string]netip.Addr{"tcp": peer.Addr(), "tcp6": netip.AddrFrom16(peer.Addr().As16())} {
		sockets, _ := os.ReadFile("/proc/net/" + table)
		local := socketName(addr, peer.Port())
		for line := range strings.Lines(string(sockets)) {
			if f := strings.Fields(line); len(f) > uidField && f[localField] == local {
				uid, _ := strconv.Atoi(f[uidField]) // the kernel writes a number
				uids = append(uids, uid)
			}
		}
	}
	return uids
}

// socketName spells an address as the kernel's tables do.
func socketName(addr netip.Addr, port uint16) string {
	var name []byte
	for word := range slices.Chunk(addr.AsSlice(), 4) {
		name = fmt.Appendf(name, "%08X", binary.NativeEndian.Uint32(word))
	}
	return fmt.Sprintf("%s:%04X", name, port)
}
