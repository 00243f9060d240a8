// Package target finds the desk that a location stands for, however a person
// gave it: a desk's folder or page, or a site's home page or folder.
package target

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// A Desk is a published desk.
type Desk struct {
	// Place is what the location says that the reader expects. A desk that was
	// found through a site's index counts as expected too.
	Place  archive.Place
	Folder archive.Folder
	Head   archive.Head
}

// Open finds one desk and reads its head.json. On a site with several desks,
// want picks one; it may be zero.
//
// An *archive.FileError says that a file could not be had, and comes with as
// much of the Desk as is known. Any other error, but the context's, is bad usage
// or unreadable input.
func Open(ctx context.Context, files archive.Fetcher, location string, want base.Address) (Desk, error) {
	found, err := openFolder(ctx, files, location)
	if !mayBeSite(found.Place, err) {
		return found, err
	}
	root, desks, err := readIndex(ctx, files, found.Place, err)
	switch {
	case err != nil:
		return found, err
	case found.Place.HasDesk:
		want = found.Place.Desk
	case !want.IsZero():
	case len(desks) == 1:
		want = desks[0]
	default:
		return found, errors.New(choice(desks))
	}
	found.Folder.Location = root + archive.DeskPath(want)
	found.Place.Folder, found.Place.Desk, found.Place.HasDesk = found.Folder.Location, want, true
	found.Head, err = found.Folder.Head(ctx)
	return found, err
}

// All gives the folder of the one desk at a location, or of each that a site lists.
func All(ctx context.Context, files archive.Fetcher, location string) ([]archive.Folder, error) {
	found, err := openFolder(ctx, files, location)
	if !mayBeSite(found.Place, err) {
		return []archive.Folder{found.Folder}, err
	}
	root, desks, err := readIndex(ctx, files, found.Place, err)
	folders := make([]archive.Folder, len(desks))
	for i, desk := range desks {
		folders[i] = archive.Folder{Files: files, Location: root + archive.DeskPath(desk)}
	}
	return folders, err
}

// openFolder takes a location for a desk's own folder or page.
func openFolder(ctx context.Context, files archive.Fetcher, location string) (Desk, error) {
	place, err := archive.ParsePlace(location)
	found := Desk{Place: place, Folder: archive.Folder{Files: files, Location: place.Folder}}
	if err != nil {
		return found, err
	}
	found.Head, err = found.Folder.Head(ctx)
	// Wallets write an address in mixed case, and a site names its folder in lower case.
	if parent, name := split(place.Folder); isAbsent(err) && namesDesk(name) && name != place.Desk.String() {
		found.Folder.Location = parent + strings.ToLower(name)
		found.Place.Folder = found.Folder.Location
		found.Head, err = found.Folder.Head(ctx)
	}
	return found, err
}

// isAbsent reports whether a file may not be there. Some hosts answer 403 for a file that they lack.
func isAbsent(err error) bool {
	_, unavailable := err.(*archive.FileError) //nolint:errorlint // errors.As needs reflection
	return unavailable && !errors.Is(err, archive.ErrTooLarge) && !errors.Is(err, archive.ErrNewer)
}

func mayBeSite(place archive.Place, headErr error) bool {
	_, name := split(place.Folder)
	return isAbsent(headErr) && !namesDesk(name)
}

func namesDesk(name string) bool {
	_, err := base.ParseAddress(strings.ToLower(name))
	return err == nil
}

// split keeps the final slash with the parent.
func split(path string) (parent, name string) {
	at := strings.LastIndexByte(path, '/') + 1
	return path[:at], path[at:]
}

// siteParts are what a location may add to a site's root without naming a desk.
var siteParts = [...]string{"/index.html", "/verify.html", "/" + archive.IndexPath, "/data", "/index", "/verify"}

// readIndex gives a site's root, with a final slash, and the desks that it lists.
func readIndex(ctx context.Context, files archive.Fetcher, place archive.Place, headErr error) (string, []base.Address, error) {
	roots := []string{place.Folder}
	for _, part := range siteParts {
		if root, found := strings.CutSuffix(place.Folder, part); found {
			roots = append(roots, root)
		}
	}
	for _, root := range roots {
		data, err := archive.ReadConfirmed(ctx, files, root+"/"+archive.IndexPath, archive.IndexPath, archive.MaxFileSize, listsDesks)
		if isAbsent(err) {
			continue
		} else if err != nil {
			return "", nil, err
		}
		desks, err := parseIndex(data)
		if err != nil {
			return "", nil, errors.New(archive.IndexPath + ": " + err.Error())
		}
		return root + "/", desks, nil
	}
	if absent, ok := headErr.(*archive.FileError); ok && errors.Is(headErr, archive.ErrMissing) { //nolint:errorlint // errors.As needs reflection
		absent.Cause += ", and no " + archive.IndexPath + " either, so this is neither a desk's folder nor a site"
	}
	return "", nil, headErr
}

func listsDesks(saved []byte) bool {
	desks, _ := parseIndex(saved)
	return len(desks) > 0
}

func parseIndex(saved []byte) ([]base.Address, error) {
	data, err := canon.Decode(saved)
	if err != nil {
		return nil, err
	}
	index, err := canon.Parse(data)
	if err != nil {
		return nil, err
	}
	var desks []base.Address
	for _, listed := range index.Get("desks").All {
		desk, err := base.ParseAddress(listed.Get("desk").Str())
		if err != nil {
			return nil, err
		}
		desks = append(desks, desk)
	}
	return desks, nil
}

// maxListed keeps a site of thousands of desks from filling the terminal.
const maxListed = 50

func choice(desks []base.Address) string {
	if len(desks) == 0 {
		return "the site lists no desk"
	}
	var text strings.Builder
	text.WriteString("the site lists " + strconv.Itoa(len(desks)) + " desks. Pick one with --desk, or give the URL of its page:")
	for _, desk := range desks[:min(len(desks), maxListed)] {
		text.WriteString("\n  " + desk.String())
	}
	if len(desks) > maxListed {
		text.WriteString("\nThe rest are in " + archive.IndexPath + ".")
	}
	return text.String()
}
