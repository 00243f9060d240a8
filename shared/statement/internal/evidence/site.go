package evidence

import (
	"context"
	"slices"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// readPublishedTimes takes the time of each action's block from a header that the site publishes, if that hashes to
// the blockHash of the action's log. The site can so save the reader calls, and can change nothing.
func (r *reader) readPublishedTimes(ctx context.Context) error {
	var times map[base.Hash]base.Time
	file := int64(-1)
	for i := range r.History.Steps {
		action := r.History.Steps[i].Action
		if action == nil || r.Site == nil {
			continue
		}
		if next := archive.FileOf(int64(action.Seq)); next != file {
			file, times = next, r.Site.BlockTimes(ctx, next)
		}
		if t, published := times[action.BlockHash]; published {
			r.SetTime(action.BlockNumber, t)
		}
	}
	return ctx.Err()
}

// Tied reports whether one of a site's records was found sealed by one of the desk's actions.
func Tied(ctx context.Context, site archive.Folder, head archive.Head, actions []evm.Event) bool {
	if head.Records == 0 || len(actions) == 0 {
		return false
	}
	sealed := make(map[base.Hash]bool, len(actions))
	for i := range actions {
		sealed[actions[i].DecisionHash] = true
	}
	for _, file := range likelyFiles(ctx, site, head) {
		// The lines that could be read still count.
		lines, _ := archive.ReadLines(ctx, site.Files, site.Locate(archive.RecordsPath(file)), archive.LinesIn(file, head.Records))
		for i := len(lines) - 1; i >= 0; i-- {
			// Anyone knows what a hand trade's hash is made from, so a line must be a record of this desk.
			r, err := record.Parse(lines[i])
			if err == nil && sealed[r.Fingerprint] && r.Desk == head.Desk && uint64(r.ChainID) == head.ChainID {
				return true
			}
		}
	}
	return false
}

// likelyFiles lists the files of records that a sealed one should be in: that of the newest which
// the site calls sealed, and failing that its last and its first.
func likelyFiles(ctx context.Context, site archive.Folder, head archive.Head) (files []int64) {
	const sealFilesRead = 4
	last := archive.FileOf(head.Seals)
	for file := last; head.Seals > 0 && file >= 0 && file > last-sealFilesRead && len(files) == 0; file-- {
		seals, _ := site.Seals(ctx, file, head.Seals) // only a hint
		for _, seal := range seals {
			if 0 < seal.RecordSeq && seal.RecordSeq <= head.Records {
				files = []int64{archive.FileOf(seal.RecordSeq)}
			}
		}
	}
	for _, file := range [...]int64{archive.FileOf(head.Records), 0} {
		if !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}
