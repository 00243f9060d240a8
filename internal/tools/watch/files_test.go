package watch_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/server/view"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/verify"
)

// addEntry records an entry with one file, and gives the files that publish or reveal it.
func (r *rig) addEntry(content string, private bool) [][]byte {
	entry := ledgertest.Entry(r.desk, content, private)
	body, err := canon.Parse(entry.Record)
	r.must(err)
	if r.append(body); private {
		return [][]byte{entry.Bodies[0].SaltFile, entry.Bodies[0].Content}
	}
	return [][]byte{entry.Bodies[0].Content}
}

func bodyPath(file []byte) string { return archive.BodyPath(base.SHA256(file)) }

func (r *rig) putBodies(files ...[]byte) {
	for _, file := range files {
		r.put(bodyPath(file), file)
	}
}

func TestRevealsAreCopiedInOneRound(t *testing.T) {
	r := newRig(t)
	var files [][]byte
	for i := range 15 {
		files = append(files, r.addEntry(fmt.Sprint("<p>Up ", i), true)...)
		r.add(80)
	}
	r.seal()
	r.publish()
	wantWithheld := func(n int) {
		t.Helper()
		caveats := r.round(verify.Verified, "").Audit.Caveats
		kept, _ := os.ReadDir(r.inCopy("bodies"))
		counted := slices.ContainsFunc(caveats, func(c verify.Caveat) bool { return strings.Contains(c.Text, fmt.Sprint(n, " withheld files")) })
		if len(kept) != 2*(15-n) || counted != (n > 0) {
			t.Fatalf("with %d withheld, the copy has %d files, and the caveats are %v", n, len(kept), caveats)
		}
	}
	wantWithheld(15)

	t.Log("The site's journal points to a single reveal.")
	r.putBodies(files[:2]...)
	r.put(view.JournalPath(0), []byte(`{"v":1,"rows":[{"seq":1,"withheld":false}]}`))
	wantWithheld(14)

	r.putBodies(files...)
	wantWithheld(0)
	if journal := r.read(r.inCopy(view.JournalPath(2))); strings.Contains(string(journal), `"withheld":true`) {
		t.Error("the copy's journal still calls them withheld")
	}
}

func TestAFileThatIsTakenBackOrChanged(t *testing.T) {
	r := newRig(t)
	files := slices.Concat(r.addEntry("private", true), r.addEntry("public", false))
	r.seal()
	r.publish()
	r.putBodies(files...)
	r.round(verify.Verified, "")
	for _, file := range files {
		r.must(os.Remove(r.onSite(bodyPath(file))))
		r.round(verify.Inconclusive, "no longer serves "+bodyPath(file))
		r.round(verify.Inconclusive, "no longer serves")
		r.wantSent("taken_back")
		r.putBodies(file)
		r.round(verify.Verified, "")
	}
	r.put(bodyPath(files[2]), []byte("another answer"))
	r.round(verify.Failed, "is not the file that the record names")

	t.Log("What is damaged in the copy is fetched again.")
	r.putBodies(files...)
	r.must(os.WriteFile(r.inCopy(bodyPath(files[1])), []byte("privet"), 0o644))
	r.round(verify.Verified, "")
	r.auditCopy(verify.Verified, 2)
}
