package export_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/verify"
)

// A halfWay is a site between two exports: the parts that it names are the newer one's.
type halfWay struct {
	older, newer string
	written      map[string]bool
}

func (h halfWay) Fetch(ctx context.Context, location string, limit int) ([]byte, error) {
	dir := h.older
	if h.written[strings.Split(location, "/")[2]] {
		dir = h.newer
	}
	return transport.Native{}.Fetch(ctx, filepath.Join(dir, location), limit)
}

// An export writes head.json last, but an upload may take the files in any order.
func (p published) inMidExport(t *testing.T) {
	ctx, d := t.Context(), p.Demo
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	site := halfWay{older: p.dir, newer: t.TempDir()}
	for range 3 {
		d.Chain.Advance(13 * time.Hour)
		check(d.Look(ctx))
	}
	_, err := export.Once(ctx, d.DB.Pool, site.newer)
	check(err)

	parts := []string{"snapshots", "records", "seals", archive.HeadPath}
	for mix := range 1 << len(parts) {
		site.written = map[string]bool{}
		for i, part := range parts {
			site.written[part] = mix>>i&1 == 1
		}
		report, err := verify.Audit(ctx, archive.DeskPath(d.Rebalance), verify.Options{Files: site, Transport: transport.Native{}, RPC: []string{d.Chain.URL}, Deep: true})
		check(err)
		want := verify.Inconclusive
		if site.written["records"] && site.written["seals"] && site.written[archive.HeadPath] {
			want = verify.Verified
		}
		if report.Verdict == verify.Failed || site.written["snapshots"] && report.Verdict != want {
			t.Errorf("with %v: %s, want %s", site.written, report.Verdict, want)
		}
	}
}
