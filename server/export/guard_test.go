package export_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/shared/archive"
)

func TestADatabaseThatLacksRecordsChangesAndUploadsNothing(t *testing.T) {
	p := newPublisher(t)
	ledgertest.Fill(t, p.Ledger, first, 5)
	p.export()
	t.Chdir(t.TempDir())
	lost := newPublisher(t)
	refuses := func(why string) {
		t.Helper()
		want := tree(p.dir, "data")
		err := export.Job{Dir: p.dir, Upload: "touch uploaded", Exported: func(export.Report) {}}.Once(p.ctx, lost.pool)
		if names := differing(want, tree(p.dir, "data")); !errors.Is(err, export.ErrLacking) || len(names) > 0 || len(tree(".", ".")) > 0 {
			t.Errorf("%s: %v, and changed %v", why, err, names)
		}
	}
	refuses("an empty database")
	ledgertest.Fill(t, lost.Ledger, first, 3)
	refuses("an older backup")
	ok(os.RemoveAll(filepath.Join(p.dir, ownDir)))
	ok(os.WriteFile(filepath.Join(p.dir, inFirst, archive.HeadPath), archive.Head{ChainID: ledgertest.ChainID, Desk: first, Records: 3}.Value().Bytes(), 0o644))
	refuses("an export that was cut short")
	ok(lost.SetPublished(p.ctx, first, false))
	if _, err := export.Once(p.ctx, lost.pool, p.dir); !errors.Is(err, export.ErrLacking) || tree(p.dir, ".")[inFirst+archive.RecordsPath(0)] == nil {
		t.Errorf("a desk that is turned off: %v", err)
	}

	err := export.Job{Dir: t.TempDir(), Upload: "touch uploaded", Exported: func(export.Report) {}}.Once(p.ctx, newPublisher(t).pool)
	if err == nil || len(tree(".", ".")) > 0 {
		t.Errorf("an empty site was uploaded: %v", err)
	}
}

func TestAnUploadGetsItsOwnSecretsAndNoneOfOurs(t *testing.T) {
	p := newPublisher(t)
	p.ask(first, 1)
	for _, name := range []string{"SEALBOOK_OWNER_KEY", "SEALBOOK_OPERATOR_KEY", "SEALBOOK_RPC_URL", "SEALBOOK_OWNER_TOKEN", "DATABASE_URL"} {
		t.Setenv(name, "planted")
	}
	t.Setenv("HOST_API_TOKEN", "the-hosts")
	var out strings.Builder
	ok(export.Job{Dir: p.dir, Upload: "env", Secrets: config.SecretVariables(nil), Output: &out, Exported: func(export.Report) {}}.Once(p.ctx, p.pool))
	if got := out.String(); strings.Contains(got, "planted") || !strings.Contains(got, "HOST_API_TOKEN=the-hosts") || !strings.Contains(got, "SEALBOOK_OUT="+p.dir) {
		t.Error("the upload has a secret of ours, or lacks its own")
	}
}
