// Package loopback tells which hosts are this machine, so that nobody on the way can read what is sent to them.
package loopback

import (
	"net/netip"
	"strings"
)

// Is reports whether a host, given without its port, is localhost or a loopback address.
func Is(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && address.IsLoopback())
}
