package frozen_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/sealbook/sealbook/shared/verify"
)

var update = flag.Bool("update", false, "write the golden reports afresh")

// TestGoldenReports compares today's whole reports on each release's data with
// those in testdata/reports. Unlike the data, they change with the verifier's wording.
func TestGoldenReports(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		site, o := unzip(t, release+"/published.zip"), options(loadTape(release+"/chain.json.gz"), "http://127.0.0.1:1")
		reports := map[string]json.RawMessage{}
		for _, desk := range must(filepath.Glob(site + "/data/0x*")) {
			for name, deep := range map[string]bool{"audit ": false, "audit --deep ": true} {
				o.Deep = deep
				reports[name+filepath.Base(desk)] = must(verify.Audit(t.Context(), filepath.ToSlash(desk), o)).JSON()
			}
		}
		for _, file := range must(filepath.Glob(site + "/proofs/*.json")) {
			reports["verify "+filepath.Base(file)] = must(verify.Check(t.Context(), must(os.ReadFile(file)), o)).JSON()
		}
		got, golden := append(must(json.MarshalIndent(reports, "", " ")), '\n'), "testdata/reports/"+filepath.Base(release)+".json"
		if *update {
			check(t, os.WriteFile(golden, got, 0o644))
		}
		if changes := diff.Diff(golden, must(os.ReadFile(golden)), "now", got); changes != nil {
			t.Errorf("If this is meant, run the test with -update.\n%s", changes)
		}
	})
}
