package archive

import (
	"errors"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
)

// IsURL reports whether a location is an http or https URL, and not a path.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "http://") || strings.HasPrefix(location, "https://")
}

// A Place is what a location says that the reader is looking at.
type Place struct {
	// Name is the last part of the location's path.
	Name string
	// Folder is the desk's folder: that of a page's desk, or else the location itself.
	Folder string
	// Desk is the desk that a page or a folder is named for, if HasDesk.
	Desk    base.Address
	HasDesk bool
	// Seq is the record of a decision page, and 0 for anything else.
	Seq int64
	// RPC lists those that the link offers.
	RPC []string
}

// ParsePlace reads a path, with forward slashes, or a URL. It knows the URLs of
// the agent and decision pages, also from hosts that drop the ".html".
func ParsePlace(location string) (Place, error) {
	path, query := location, ""
	if IsURL(location) {
		path, _, _ = strings.Cut(path, "#")
		path, query, _ = strings.Cut(path, "?")
	}
	path = strings.TrimRight(path, "/")
	p := Place{Name: lastParts(path, 1), Folder: strings.TrimSuffix(path, "/"+HeadPath)}
	desk, seq := lastParts(p.Folder, 1), ""
	for query != "" {
		var pair string
		pair, query, _ = strings.Cut(query, "&")
		switch key, value, _ := strings.Cut(pair, "="); {
		case key == "rpc" && IsURL(unescape(value)):
			p.RPC = append(p.RPC, unescape(value))
		// A page reads the first of each, so the same must be checked here.
		case key == "desk" && !p.HasDesk:
			desk, p.HasDesk = unescape(value), true
		case key == "seq" && seq == "":
			seq = "0" + unescape(value)
		}
	}
	page := strings.TrimSuffix(p.Name, ".html")
	isPage := IsURL(location) && (page == "decision" || page == "agent")
	var err error
	p.Desk, err = base.ParseAddress(strings.ToLower(desk))
	if p.HasDesk = err == nil; !isPage {
		return p, nil
	}
	if !p.HasDesk {
		return p, errors.New("the page's URL needs desk= and an address of 0x and 40 hex digits")
	}
	p.Folder = strings.TrimSuffix(path, p.Name) + DeskPath(p.Desk)
	if page == "decision" {
		n, err := strconv.ParseUint(seq, 10, 53)
		if p.Seq = int64(n); err != nil || n == 0 {
			return p, errors.New("the page's URL needs seq= and a record's number, from 1")
		}
	}
	return p, nil
}

func lastParts(path string, parts int) string {
	start := len(path)
	for ; parts > 0 && start >= 0; parts-- {
		start = strings.LastIndexByte(path[:start], '/')
	}
	return path[start+1:]
}

func unescape(text string) string {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) {
			if b, ok := base.ParseHex("0x" + text[i+1:i+3]); ok {
				out, i = append(out, b[0]), i+2
				continue
			}
		}
		out = append(out, text[i])
	}
	return string(out)
}
