package config

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
)

// NewAddress makes up an address for a paper desk. Nobody has its key.
func NewAddress() (a base.Address) {
	_, _ = rand.Read(a[:])
	return a
}

// SetAddress writes a newly deployed contract's address into the named desk,
// and leaves every other line as the owner wrote it.
func SetAddress(path, name string, address base.Address) error {
	saved, err := readFile(path)
	if err != nil {
		return err
	}
	text, ending := string(saved), "\n"
	if strings.Contains(text, "\r\n") {
		text, ending = strings.ReplaceAll(text, "\r\n", "\n"), "\r\n"
	}
	top, err := parse(path, []byte(text))
	if err != nil {
		return err
	}
	lines, entry := strings.Split(text, "\n"), fmt.Sprintf("address = %q", address.String())
	for _, desk := range top.list("desk") {
		if desk.text("name", "") != name {
			continue
		}
		if desk.has("address") {
			lines[desk.line("address")-1] = entry
		} else {
			lines = slices.Insert(lines, desk.line("name"), entry)
		}
	}
	edited := []byte(strings.Join(lines, ending))
	if c, err := read(path, edited); err == nil {
		if d, err := c.Desk(name); err == nil && d.Address == address {
			return replaceFile(path, edited)
		}
	}
	return fmt.Errorf("%s could not be edited: add the line `%s` to desk %q yourself", path, entry, name)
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
