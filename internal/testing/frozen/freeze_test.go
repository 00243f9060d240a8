//go:build freeze

package frozen_test

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/internal/tools/standin"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/backup"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/forecast"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/signature"
	"github.com/sealbook/sealbook/shared/verify"
)

var release = flag.Int("release", 0, "the number of the release to freeze")

// TestFreeze writes a new release's folder from a two-day demo.
func TestFreeze(t *testing.T) {
	if *release < 1 {
		t.Fatal("give -release=N")
	}
	ctx, dir, site := t.Context(), fmt.Sprint("testdata/release-", *release), t.TempDir()
	check(t, os.MkdirAll("testdata", 0o755))
	check(t, os.Mkdir(dir, 0o755)) // never over an earlier one
	d := must(demo.Start(ctx, demo.Options{History: 48 * time.Hour, DatabaseURL: pgtest.Empty(t)}))
	defer d.Close()
	chain := &tape{recording: true, answers: map[string]answer{}}
	o, book := options(chain, d.Chain.URL), ledger.New(d.DB.Pool)

	signFirstAnswer(t, book, d.Gateway)

	// The proof of each desk's first record of each kind.
	check(t, os.Mkdir(site+"/proofs", 0o755))
	for name, desk := range map[string]base.Address{"rebalance": d.Rebalance, "thesis": d.Thesis, "paper": d.Paper, "gateway": d.Gateway} {
		check(t, book.SetPrivate(ctx, desk, 1, []byte(privatePart)))
		for _, r := range must(book.Records(ctx, desk, 1, must(book.SealedThrough(ctx, desk)))) {
			kind := cmp.Or(r.Outcome, r.Value().Get("kind").Str())
			if slices.ContainsFunc(r.Files(), func(f record.File) bool { return f.Name == forecast.QuestionFile }) {
				kind = "forecast"
			}
			file := strings.ToLower(fmt.Sprintf("/proofs/%s-%s.json", name, strings.TrimSuffix(kind+"-"+r.Side, "-")))
			if _, err := os.Stat(site + file); err != nil {
				page := fmt.Sprintf("%sdecision.html?desk=%s&seq=%d", d.SiteURL, desk, r.Seq)
				check(t, os.WriteFile(site+file, must(verify.Proof(ctx, page, o)), 0o644))
			}
		}
	}
	exported := t.TempDir()
	must(export.Once(ctx, d.DB.Pool, exported))
	check(t, os.Rename(exported+"/data", site+"/data"))
	writeZip(t, dir+"/published.zip", os.DirFS(site))

	found := judge(t, o, site, site+"/proofs")
	for name, words := range found {
		hasRules := !strings.HasSuffix(name, d.Gateway.String()) && !strings.HasPrefix(name, "gateway-")
		if !strings.HasPrefix(words, "verified recognised ") || hasRules && !strings.Contains(words, " replay") {
			t.Errorf("%s: %s", name, words)
		}
	}
	if !strings.Contains(found[d.Gateway.String()], " signed=1 ") || found["score-"+d.Gateway.String()] == "" {
		t.Errorf("the release has no signed answer or no score: %v", found)
	}
	// The golden reports also show audits that are not deep, which ask other things.
	o.Deep = false
	judge(t, o, site, site+"/proofs")
	check(t, os.WriteFile(dir+"/findings.json", append(must(json.MarshalIndent(found, "", "  ")), '\n'), 0o644))
	check(t, chain.save(dir+"/chain.json.gz"))
	must(backup.Save(ctx, d.DB.Pool, dir+"/backup.zip"))
	check(t, os.WriteFile(dir+"/surface.txt", []byte(strings.Join(surface(t), "\n")+"\n"), 0o644))
}

// signFirstAnswer stands in for a provider, since the demo's model signs nothing.
func signFirstAnswer(t *testing.T, book *ledger.Ledger, desk base.Address) {
	call := must(book.Records(t.Context(), desk, 1, 1))[0]
	request, response := must(book.Body(t.Context(), desk, call.Files()[0].SHA256)), must(book.Body(t.Context(), desk, call.Files()[1].SHA256))
	signed := must(signature.Parse(must(json.Marshal(standin.Sign(providerKey, "", request, response)))))
	check(t, book.PutSignature(t.Context(), desk, 1, signed))
}

func writeZip(t *testing.T, name string, files fs.FS) {
	file := must(os.Create(name))
	zipped := zip.NewWriter(file)
	check(t, zipped.AddFS(files))
	check(t, zipped.Close())
	check(t, file.Close())
}
