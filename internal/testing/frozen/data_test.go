package frozen_test

import (
	"archive/zip"
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/standin"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/backup"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

const privatePart = `{"note":"for the owner alone"}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eachRelease(t *testing.T, test func(t *testing.T, release string)) {
	releases := must(filepath.Glob("testdata/release-*"))
	if len(releases) == 0 {
		t.Fatal("there is no release in testdata")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) { test(t, release) })
	}
}

// providerKey signs an answer in each release from the third.
var providerKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{3}, ed25519.SeedSize))

func options(chain evm.Transport, rpc string) verify.Options {
	return verify.Options{Transport: chain, Files: transport.Native{}, RPC: []string{rpc}, Deep: true, TrustKeys: []string{standin.Public(providerKey)}}
}

// findings is what of a report must never change: all but its sentences.
func findings(f verify.Findings, figures ...any) string {
	text := fmt.Sprintln(append([]any{f.Verdict, f.Code}, figures...)...)
	for _, step := range f.Checks {
		if step.Status == verify.Pass {
			text += step.ID + " "
		}
	}
	return strings.Join(strings.Fields(text), " ")
}

// judge audits and scores each desk of a site, and checks each proof in a folder.
func judge(t *testing.T, o verify.Options, site, proofs string) map[string]string {
	found := map[string]string{}
	for _, desk := range must(filepath.Glob(site + "/data/0x*")) {
		r := must(verify.Audit(t.Context(), filepath.ToSlash(desk), o))
		found[filepath.Base(desk)] = findings(r.Findings, r.Records, r.SealedThrough, r.SealedFingerprint, fmt.Sprint("signed=", r.SignedAnswers))
		if scored := must(verify.Score(t.Context(), filepath.ToSlash(desk), o)); scored.Score != nil && len(scored.Score.Forecasts) > 0 {
			s := scored.Score
			found["score-"+filepath.Base(desk)] = findings(scored.Findings,
				fmt.Sprintf("right=%d wrong=%d even=%d hidden=%d open=%d void=%d brier=%d", s.Right, s.Wrong, s.Even, s.Hidden, s.Open, s.Void, s.BrierBps))
		}
	}
	for _, file := range must(filepath.Glob(proofs + "/*.json")) {
		r := must(verify.Check(t.Context(), must(os.ReadFile(file)), o))
		found[filepath.Base(file)] = findings(r.Findings, r.Seq, r.Fingerprint, r.Trade, r.SealedAt, r.Signed)
	}
	return found
}

func holdToRelease(t *testing.T, release, site, proofs string) {
	t.Helper()
	var want map[string]string
	check(t, json.Unmarshal(must(os.ReadFile(release+"/findings.json")), &want))
	got := judge(t, options(loadTape(release+"/chain.json.gz"), "http://127.0.0.1:1"), site, proofs)
	for name, was := range want {
		// A later release may pass further checks.
		for word := range strings.FieldsSeq(was) {
			if !strings.Contains(" "+got[name]+" ", " "+word+" ") {
				t.Errorf("%s\n was %s\n  is %s", name, was, got[name])
				break
			}
		}
	}
}

func unzip(t *testing.T, name string) string {
	dir, archive := t.TempDir(), must(zip.OpenReader(name))
	defer archive.Close()
	check(t, os.CopyFS(dir, archive))
	return dir
}

func TestExportsAndProofsStillAuditAndReplay(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		published := unzip(t, release+"/published.zip")
		holdToRelease(t, release, published, published+"/proofs")
	})
}

func TestDatabasesStillOpenWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		db := must(pg.Open(t.Context(), pg.Options{URL: pgtest.Empty(t)}))
		defer db.Close()
		must(backup.Restore(t.Context(), db.Pool, release+"/backup.zip"))
		site, published := t.TempDir(), unzip(t, release+"/published.zip")
		must(export.Once(t.Context(), db.Pool, site))
		holdToRelease(t, release, site, published+"/proofs")

		// Every file that was published still is, and those that are hashed have the same bytes.
		check(t, fs.WalkDir(os.DirFS(published), "data", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			now, err := os.ReadFile(filepath.Join(site, path))
			hashed := slices.Contains([]string{"records", "snapshots", "mandates", "prompts", "bodies", "signatures"}, filepath.Base(filepath.Dir(path)))
			if hashed && !bytes.Equal(now, must(os.ReadFile(filepath.Join(published, path)))) {
				t.Errorf("%s has changed", path)
			}
			return err
		}))
		for _, folder := range must(filepath.Glob(site + "/data/0x*")) {
			private := must(ledger.New(db.Pool).Private(t.Context(), must(base.ParseAddress(filepath.Base(folder))), 1))
			if string(private) != privatePart {
				t.Errorf("the private part is %s", private)
			}
		}
	})
}
