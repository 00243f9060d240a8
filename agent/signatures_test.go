package agent_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/standin"
	"github.com/sealbook/sealbook/internal/tools/watch"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/backup"
	"github.com/sealbook/sealbook/ledger/ondisk"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestASignatureThatComesLateReachesEveryCopy(t *testing.T) {
	r := newRig(t)
	provider := &standin.Signer{Model: standin.Model(func([]byte) standin.Answer { return standin.Answer{Text: timing("ACT_NOW")} })}
	server := httptest.NewServer(provider)
	defer server.Close()
	r.desk.Model = config.Model{URL: server.URL + "/v1", Name: "a/b", Members: `{"temperature":0.2}`, Signed: true}
	site, kept := t.TempDir(), t.TempDir()
	folder := filepath.Join(site, "data", r.desk.Address.String())
	publishAndWatch := func() {
		_, err := export.Once(t.Context(), r.db, site)
		r.must(err)
		w, err := watch.Open(watch.Options{
			Target: filepath.ToSlash(site), Dir: kept, RPC: []string{r.chain.URL}, Transport: transport.Native{}, Files: transport.Native{}, Now: r.now,
		})
		r.must(err)
		defer w.Close()
		_, err = w.Round(t.Context())
		r.must(err)
	}
	wantSigned := func(where, dir string, want int64) {
		t.Helper()
		report, err := verify.Audit(t.Context(), filepath.ToSlash(dir), verify.Options{
			Files: transport.Native{}, Transport: transport.Native{}, RPC: []string{r.chain.URL}, TrustKeys: []string{standin.Public(standin.ModelKey)},
		})
		r.must(err)
		if report.Verdict != verify.Verified || report.Answers != 1 || report.SignedAnswers != want {
			t.Errorf("%s: %s\n%s", where, report.JSON(), r.log.String())
		}
	}

	provider.Hold(true)
	r.expect(r.look()[0], "outcome", "ACTED")
	publishAndWatch()
	wantSigned("before it has come", kept, 0)
	earlier := filepath.Join(t.TempDir(), "backup.zip")
	_, err := backup.Save(t.Context(), r.db, earlier)
	r.must(err)

	provider.Hold(false)
	stop := r.run()
	r.await("the signature", func() bool {
		desk, err := ledger.New(r.db).Desk(t.Context(), r.desk.Address)
		return err == nil && desk.Signatures == 1
	})
	stop()
	publishAndWatch()
	wantSigned("the site", site, 1)
	wantSigned("the watch's copy", kept, 1)

	r.db = pgtest.New(t).Pool
	_, err = backup.Rebuild(t.Context(), r.db, ondisk.Folder(folder))
	r.must(err)
	wantSigned("a database rebuilt from the site", r.export(), 1)

	r.db = pgtest.New(t).Pool
	_, err = backup.Restore(t.Context(), r.db, earlier)
	r.must(err)
	r.agent().AwaitSignatures(t.Context())
	wantSigned("a backup from while it was awaited", r.export(), 1)

	// A site that no longer has the signature takes nothing from the copy.
	r.db = pgtest.New(t).Pool
	_, err = backup.Restore(t.Context(), r.db, earlier)
	r.must(err)
	r.must(os.RemoveAll(folder))
	publishAndWatch()
	wantSigned("the copy of a site that dropped it", kept, 1)
}
