package config

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
)

// NoOwner is an address whose key nobody has, and the owner of a Desk for which none was named.
var NoOwner = base.Address{18: 0xde, 19: 0xad}

// NewAddress makes up an address for a paper desk. Nobody has its key.
func NewAddress() (a base.Address) {
	_, _ = rand.Read(a[:])
	return a
}

// SetAddress writes a newly deployed contract's address into the named desk,
// and leaves all else as the owner wrote it.
func SetAddress(path, name string, address base.Address) error {
	edited, err := withAddress(path, name, address)
	if err == nil {
		err = replaceFile(path, edited)
	}
	return err
}

// CheckEditable finds out whether [SetAddress] would work, by writing the file again as it is.
func CheckEditable(path, name string) error {
	if _, err := withAddress(path, name, NewAddress()); err != nil {
		return err
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return replaceFile(path, saved)
}

// addressValue finds the string after the key address. The first group is the string.
var addressValue = regexp.MustCompile(`(?:^|[\s{,])["']?address["']?\s*=\s*("[^"]*"|'[^']*')`)

func withAddress(path, name string, address base.Address) ([]byte, error) {
	saved, err := readFile(path)
	if err != nil {
		return nil, err
	}
	text, ending := string(saved), "\n"
	if strings.Contains(text, "\r\n") {
		text, ending = strings.ReplaceAll(text, "\r\n", "\n"), "\r\n"
	}
	top, err := parse(path, []byte(text))
	if err != nil {
		return nil, err
	}
	lines, value := strings.Split(text, "\n"), strconv.Quote(address.String())
	for _, desk := range top.list("desk") {
		if desk.text("name", "") != name {
			continue
		}
		if !desk.has("address") {
			lines = slices.Insert(lines, desk.line("name"), "address = "+value)
			continue
		}
		line := &lines[desk.line("address")-1]
		if at := addressValue.FindStringSubmatchIndex(*line); at != nil {
			*line = (*line)[:at[2]] + value + (*line)[at[3]:]
		}
	}
	edited := []byte(strings.Join(lines, ending))
	if c, err := read(path, edited); err == nil {
		if d, err := c.Desk(name); err == nil && d.Address == address {
			return edited, nil
		}
	}
	return nil, fmt.Errorf("desk %q in %s needs a line of its own that says address = \"\"", name, path)
}

func replaceFile(path string, data []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".sealbook-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Chmod(info.Mode().Perm()), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
