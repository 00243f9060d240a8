package watch_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/verify"
)

func (r *rig) loseHiddenFiles() { r.must(os.RemoveAll(filepath.Join(r.dir, ".sealbook"))) }

func TestAMovedCopyStillCatchesARewrite(t *testing.T) {
	for name, unsealed := range map[string]int{"sealed": 0, "unsealed": 2} {
		t.Run(name, func(t *testing.T) {
			r := started(t, 3)
			r.add(unsealed)
			r.publish()
			r.round(verify.Verified, "")
			r.loseHiddenFiles()
			r.rewrite(len(r.records) - 1)
			r.publish()
			r.round(verify.Failed, "was rewritten")
		})
	}
}

func TestADamagedMovedCopyAccusesNobody(t *testing.T) {
	r := started(t, 300)
	change := func(name string, edit func([]byte) []byte) {
		r.loseHiddenFiles()
		r.must(os.WriteFile(r.inCopy(name), edit(r.read(r.inCopy(name))), 0o644))
	}
	inRecord := func(seq int, old, text string) func([]byte) []byte {
		line := r.records[seq-1].Bytes()
		return func(file []byte) []byte {
			return bytes.Replace(file, line, bytes.Replace(line, []byte(old), []byte(text), 1), 1)
		}
	}
	first, last := archive.RecordsPath(0), archive.RecordsPath(1)
	for name, damage := range map[string]func(){
		"a word":             func() { change(first, inRecord(7, "forecast", "forecost")) },
		"a file's last line": func() { change(first, inRecord(256, "forecast", "forecost")) },
		"the sealed record":  func() { change(last, inRecord(300, "forecast", "forecost")) },
		"a link":             func() { change(last, inRecord(300, r.fingerprint(299).String(), r.fingerprint(1).String())) },
		"no JSON":            func() { change(first, inRecord(9, "{", "")) },
		"a file cut short":   func() { change(last, func(file []byte) []byte { return file[:999] }) },
		"a seal": func() {
			change(archive.SealsPath(0), func(file []byte) []byte { return bytes.Replace(file, []byte(":300"), []byte(":299"), 1) })
		},
	} {
		t.Log(name)
		damage()
		r.status.Store(403)
		r.round(verify.Inconclusive, "could not be read")
		r.status.Store(0)
		r.round(verify.Verified, "")
		r.auditCopy(verify.Verified, 300)
	}

	t.Log("Nothing vouches for the newest record before it is sealed.")
	r.add(1)
	r.publish()
	r.round(verify.Verified, "")
	change(last, inRecord(301, "forecast", "forecost"))
	r.round(verify.Inconclusive, "nothing shows which of them changed")
	if r.round(verify.Verified, ""); !bytes.Contains(r.evidence("uncertain-301-*/kept.json"), []byte("forecost")) {
		t.Error("the copy's own version is lost")
	}
	r.wantSent("")
}
