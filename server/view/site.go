package view

import (
	"io/fs"
	"strings"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/rules"
)

// SitePath is the file that says when the site was exported.
const SitePath = "data/site.json"

// Shown reports whether a desk has files. Until its first record it has no chain.
func Shown(d ledger.Desk) bool { return d.Published && d.Records > 0 }

// IndexFile lists the desks of a site.
func IndexFile(desks []base.Address) []byte {
	list := make([]canon.Value, len(desks))
	for i, desk := range desks {
		list[i] = canon.Object("desk", desk)
	}
	return canon.Object("v", 1, "desks", list).Bytes()
}

// SiteFile is the one file in which an export differs from the live site, whose time is 0.
func SiteFile(exportedAt base.Time) []byte {
	return canon.Object("v", 1, "exportedAt", unless(exportedAt == 0, exportedAt)).Bytes()
}

// PromptFiles gives each released prompt, by its path.
func PromptFiles() map[string][]byte {
	files := map[string][]byte{}
	for _, prompt := range rules.Prompts() {
		files["data/prompts/"+prompt.Version+".txt"] = []byte(prompt.Text)
	}
	return files
}

// SplitPath reads data/<desk>/<rest>, or gives fs.ErrNotExist.
func SplitPath(name string) (desk base.Address, rest string, err error) {
	folder, rest, _ := strings.Cut(strings.TrimPrefix(name, "data/"), "/")
	if desk, err = base.ParseAddress(folder); err != nil || name != archive.DeskPath(desk)+"/"+rest {
		return desk, "", fs.ErrNotExist
	}
	return desk, rest, nil
}
