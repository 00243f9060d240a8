package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
)

// locate turns a typed TARGET into a URL, or into the absolute path, with forward
// slashes, of something that exists. Its error carries exitUsage.
func locate(typed string) (string, error) {
	if scheme, rest, ok := strings.Cut(strings.TrimSpace(typed), "://"); ok {
		if location := strings.ToLower(scheme) + "://" + rest; archive.IsURL(location) {
			return location, nil
		}
		return "", exit(exitUsage, errors.New("a URL must start with https:// or http://, and a folder is given by its path"))
	}
	// The folder's own name says which desk is expected, also when it is ".".
	path, err := filepath.Abs(typed)
	if err != nil {
		return "", unreadable(typed, err)
	}
	_, err = os.Stat(path)
	if desk, bad := base.ParseAddress(strings.ToLower(filepath.Base(path))); errors.Is(err, fs.ErrNotExist) && bad == nil {
		path = filepath.Join(filepath.Dir(path), desk.String())
		if _, err = os.Stat(path); err != nil && filepath.Base(typed) == typed {
			return "", exit(exitUsage, fmt.Errorf("%s: an address does not say where the desk's records are published. Give the URL of its page, or run 'sealbook statement %s', which needs only the chain", desk, desk))
		}
	}
	if errors.Is(err, fs.ErrNotExist) && startsWithHost(typed) {
		return "", exit(exitUsage, fmt.Errorf("%s: no such file or folder. If it is a URL, it needs its scheme: start it with https:// or http://", typed))
	} else if err != nil {
		return "", unreadable(typed, err)
	}
	return filepath.ToSlash(path), nil
}

// startsWithHost reports whether a name reads as a URL that lacks its scheme.
func startsWithHost(typed string) bool {
	parsed, err := url.Parse("https://" + typed)
	if err != nil {
		return false
	}
	host := parsed.Hostname()
	return host == "localhost" || parsed.Port() != "" || strings.Index(host, ".") > 0 && !strings.HasPrefix(filepath.Ext(host), ".json")
}
