package rpcs

import (
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/evm"
)

// An UnaskedError says that the only RPC for a chain is its publisher's, which could invent the whole chain.
type UnaskedError struct {
	ChainID uint64
	URL     string
}

func (e *UnaskedError) Error() string {
	return "chain " + utoa(e.ChainID) + " has no built-in RPC, and the one that the publisher offers, " + evm.PublicURL(e.URL) +
		", was not asked: it could invent the whole chain"
}

// isLoopback reports whether an http or https URL leads to the reader's own machine.
// It takes only the plainest spellings, which every client reads alike.
func isLoopback(url string) bool {
	_, authority, _ := strings.Cut(url, "://")
	authority = authority[:strings.IndexAny(authority+"/", "/?#")]
	host := authority
	if colon := strings.LastIndexByte(authority, ':'); colon >= 0 && strings.Trim(authority[colon+1:], "0123456789") == "" {
		host = authority[:colon]
	}
	if host == "localhost" || host == "[::1]" {
		return true
	}
	parts := strings.Split(host, ".")
	for _, part := range parts {
		if n, err := strconv.ParseUint(part, 10, 8); err != nil || utoa(n) != part {
			return false
		}
	}
	return len(parts) == 4 && parts[0] == "127"
}
