package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
)

// Each script has an empty database, $DESK, and in drafts.jsonl 600 records to append.
func TestLedgerScripts(t *testing.T) {
	desk := ledgertest.Desk(1)
	var drafts []byte
	for n := range 600 {
		drafts = append(append(drafts, ledgertest.Draft(desk, n+1).Bytes()...), '\n')
	}
	params := scriptParams("testdata/ledger")
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("DATABASE_URL", pgtest.Empty(t))
		env.Setenv("DESK", desk.String())
		return os.WriteFile(filepath.Join(env.WorkDir, "drafts.jsonl"), drafts, 0o644)
	}
	testscript.Run(t, params)
}
