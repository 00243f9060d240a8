package verify

import (
	"context"
	"strings"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/snapshot"
)

const (
	kindRecord   = "record"
	kindSnapshot = "snapshot"
)

// snapshotName reads a file name of the form <sha256>.json.
func snapshotName(path string) (base.Hash, bool) {
	digits, isJSON := strings.CutSuffix(path[strings.LastIndexAny(path, `/\`)+1:], ".json")
	hash, err := base.ParseHash("0x" + digits)
	return hash, isJSON && err == nil
}

// snapshotAlone judges a snapshot by its name.
func (c *checker) snapshotAlone(ctx context.Context, data []byte, want base.Hash) (*Report, error) {
	if len(data) > archive.MaxSnapshotSize {
		return nil, &InputError{"the snapshot is over the limit of 1 MiB"}
	}
	if archive.IsHTML(data) {
		return nil, &InputError{"not JSON: it is a web page (HTML), saved in place of the snapshot"}
	}
	c.report.Kind, c.report.Snapshot = kindSnapshot, snapshot.Name(data)
	if err := snapshot.Check(want, data); err != nil {
		c.step("name", finding{broken, "This is not the snapshot of that name: " + err.Error() + "."})
	} else {
		c.step("name", finding{held, "Its " + count(int64(len(data)), "byte") + " are canonical JSON, and their SHA-256 is " + want.Digits() + "."})
	}
	return c.finish(ctx, true)
}
