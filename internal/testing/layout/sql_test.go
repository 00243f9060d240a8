package layout_test

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

var ledgerSQL = regexp.MustCompile(
	`\b(FROM|JOIN|INTO|UPDATE|TRUNCATE|COPY)\s+(desks|records|seals|results|snapshots|mandates|private_parts|bodies|private_bodies|record_hashes|calls|signatures|private_signatures|awaited_signatures|runs)\b`)

// Only the ledger hashes a record again as it reads it, so SQL elsewhere could act on a damaged one.
func TestOnlyTheLedgerHasSQLOnItsTables(t *testing.T) {
	tree, inLedger := os.DirFS("../../.."), 0
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (path == "node_modules" || path == "internal/testing" || path != "." && path[0] == '.') {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(tree, path)
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
		for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
			if found := ledgerSQL.FindString(text); found != "" && within(path, "ledger") {
				inLedger++
			} else if found != "" {
				t.Errorf("%s has SQL on a table of the ledger's: %s", path, found)
			}
		}
		return err
	})
	if err != nil || inLedger == 0 {
		t.Errorf("%v; %d statements were found in the ledger", err, inLedger)
	}
}
