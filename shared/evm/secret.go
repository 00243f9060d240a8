package evm

import (
	"slices"
	"strings"
)

// PublicURL is an RPC's URL as it may be shown: the scheme and the host.
// Providers put keys in the path, the query and the user's name.
func PublicURL(url string) string {
	public, secret := splitURL(url)
	if strings.Trim(secret, "/") != "" {
		return public + "/…"
	}
	return public
}

func splitURL(url string) (public, secret string) {
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok {
		return "", url
	}
	end := strings.IndexAny(rest+"/", "/?#\\")
	start := strings.LastIndexByte(rest[:end], '@') + 1
	if at := strings.IndexByte(rest[end:], '@'); at >= 0 && start == 0 && !isHostPort(rest[:end]) {
		// A password with a bare slash: what looks like the host is part of it.
		return scheme + "://", rest
	}
	return scheme + "://" + rest[start:end], rest[:start] + rest[end:]
}

func isHostPort(authority string) bool {
	colon := strings.LastIndexAny(authority, ":]")
	return colon < 0 || strings.Trim(authority[colon+1:], "0123456789") == ""
}

// scrub makes a server's message fit to show: short, and without the secrets
// of url, which some servers quote back.
func scrub(text, url string) string {
	const shortestSecret, longestMessage = 4, 300
	_, secret := splitURL(url)
	var parts []string
	for secret != "" {
		end := strings.IndexAny(secret+"/", "/?#&=:@\\")
		if end >= shortestSecret {
			parts = append(parts, secret[:end])
		}
		secret = secret[min(end+1, len(secret)):]
	}
	// The longest first, so that a short part cannot break up a key.
	for len(parts) > 0 {
		longest := 0
		for i := range parts {
			if len(parts[i]) > len(parts[longest]) {
				longest = i
			}
		}
		text = strings.ReplaceAll(text, parts[longest], "…")
		parts = slices.Delete(parts, longest, longest+1)
	}
	for at := range text {
		if at > longestMessage {
			return text[:at] + "…"
		}
	}
	return text
}
