package watch_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/tools/watch"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestTheCopyIsASiteThatGrows(t *testing.T) {
	r := started(t, 250)
	r.add(6)
	r.publish()
	r.round(verify.Verified, "")
	r.add(10)
	r.seal()
	r.publish()
	if round := r.round(verify.Verified, ""); round.Records != 266 || round.New != 10 || len(round.Warnings) > 0 {
		t.Errorf("got %+v", round)
	}
	r.auditCopy(verify.Verified, 266)
	for _, name := range []string{"agent.html", "verifier/sealbook.js", archive.IndexPath, archive.DeskPath(r.desk) + "/summary.json"} {
		r.read(filepath.Join(r.dir, name))
	}
	r.wantSent("")
}

func TestARoundCostsLittleHoweverLongTheHistory(t *testing.T) {
	r := newRig(t)
	for range 40 {
		r.add(30)
		r.seal()
	}
	r.publish()
	// An RPC that gives few blocks of logs at a time makes a whole audit ask many times.
	for _, faults := range []devnettest.Faults{{}, {LogBlocks: 10}} {
		r.rpc.Set(faults)
		r.dir = t.TempDir()
		r.round(verify.Verified, "")
		r.add(1)
		r.seal()
		r.publish()
		r.rpc.Take()
		r.requests.Store(0)
		r.round(verify.Verified, "")
		if calls, _ := r.rpc.Take(); len(calls) > 14 || r.requests.Load() > 6 {
			t.Errorf("%d calls and %d requests: %v", len(calls), r.requests.Load(), calls)
		}
	}
}

func TestARewriteBeforeTheSealIsFailedForGood(t *testing.T) {
	r := started(t, 3)
	r.add(600)
	r.publish()
	r.round(verify.Verified, "")
	honest := append([]canon.Value{}, r.records...)
	r.rewrite(5)
	r.add(1)
	r.publish()
	r.round(verify.Failed, "Record 5 was rewritten")
	if !bytes.Equal(r.evidence("*/kept.json"), honest[4].Bytes()) || !bytes.Equal(r.evidence("*/published.json"), r.records[4].Bytes()) {
		t.Error("the evidence is not the two versions")
	}
	r.auditCopy(verify.Verified, 603)

	r.records = honest
	r.publish()
	r.round(verify.Failed, "Record 5 was rewritten")
	r.wantSent("failed")
	r.must(os.RemoveAll(filepath.Join(r.dir, "evidence")))
	r.round(verify.Verified, "")
}

func TestAChangeUnderAnUnchangedHeadIsFound(t *testing.T) {
	for name, seq := range map[string]int{"in the newest file": 300, "in an older one": 7} {
		t.Run(name, func(t *testing.T) {
			r := started(t, 300)
			r.records[seq-1] = r.records[seq-1].With("title", 5)
			r.publish()
			r.round(verify.Failed, "was rewritten")
			r.auditCopy(verify.Verified, 300)
		})
	}
}

func TestARewriteAfterACutIsFound(t *testing.T) {
	r := started(t, 3)
	r.add(2)
	r.publish()
	r.round(verify.Verified, "")
	r.records = r.records[:3]
	r.publish()
	r.round(verify.Inconclusive, "shows 3 records, and the copy has 5")
	r.add(1)
	r.rewrite(4)
	r.publish()
	r.round(verify.Failed, "Record 4 was rewritten")
}

func TestAHostsAccidentsAreNoAccusation(t *testing.T) {
	r := started(t, 300)
	r.add(3)
	r.seal()
	newest := archive.RecordsPath(1)
	for name, accident := range map[string]func(){
		"an old copy":       func() { r.count(200, 0) },
		"a stale head":      func() { r.count(300, 1) },
		"forbidden":         func() { r.status.Store(403) },
		"a holding page":    func() { r.status.Store(200) },
		"a broken head":     func() { r.put(archive.HeadPath, []byte("Service unavailable")) },
		"a file cut short":  func() { r.put(newest, r.read(r.onSite(newest))[:5000]) },
		"an error in JSON":  func() { r.put(newest, []byte(`{"error":"try again"}`)) },
		"no older file":     func() { r.must(os.Remove(r.onSite(archive.RecordsPath(0)))) },
		"no seals":          func() { r.must(os.Remove(r.onSite(archive.SealsPath(0)))) },
		"a head far too on": func() { r.count(1<<50, 2) },
	} {
		t.Log(name)
		r.publish()
		accident()
		if round := r.round(verify.Inconclusive, ""); round.Records != 300 {
			t.Errorf("%s: the copy has %d records", name, round.Records)
		}
		r.status.Store(0)
	}
	r.publish()
	r.put(newest, append([]byte("\ufeff"), bytes.ReplaceAll(bytes.ReplaceAll(r.read(r.onSite(newest)), []byte("\n"), []byte("\r\n")), []byte(`":`), []byte(`": `))...))
	r.round(verify.Verified, "")
	r.auditCopy(verify.Verified, 303)
	r.wantSent("")
	if _, err := os.Stat(filepath.Join(r.dir, "evidence")); err == nil {
		t.Error("there is evidence of nothing")
	}
}

func TestWhatFailsTheAuditStaysOutOfTheCopy(t *testing.T) {
	r := started(t, 3)
	r.add(2)
	r.seal()
	honest := append([]canon.Value{}, r.records...)
	r.rewrite(4)
	r.publish()
	r.round(verify.Failed, "was not added to the copy")
	if !bytes.Contains(r.evidence("failed-*/records/0.jsonl"), r.records[3].Bytes()) {
		t.Error("the evidence lacks the record")
	}
	r.records = honest
	r.publish()
	r.round(verify.Verified, "")
	r.auditCopy(verify.Verified, 5)
}

func TestRecordsAreKeptWhileTheRPCIsDown(t *testing.T) {
	r := started(t, 3)
	r.add(1)
	r.publish()
	r.rpc.Set(devnettest.Faults{Request: func([]devnettest.Call) devnettest.Fault { return devnettest.Gateway }})
	r.round(verify.Inconclusive, "RPC")
	r.rewrite(4)
	r.publish()
	r.round(verify.Failed, "Record 4 was rewritten")
}

func TestASealThatIsReorganisedAwayIsNoFault(t *testing.T) {
	r := started(t, 3)
	head := r.head
	r.add(1)
	r.seal()
	r.publish()
	r.round(verify.Verified, "")
	r.chain.Reorg(1, false)
	r.seals, r.head = r.seals[:1], head
	r.publish()
	r.round(verify.Verified, "")
	r.add(1)
	r.seal()
	r.publish()
	if round := r.round(verify.Verified, ""); round.Audit.SealedThrough != 5 {
		t.Errorf("sealed through %d", round.Audit.SealedThrough)
	}
}

func TestAKeptSealThatWasReorganisedAwayAccusesNobody(t *testing.T) {
	r := started(t, 3)
	head := r.head
	r.add(1)
	r.seal()
	r.publish()
	r.round(verify.Verified, "")
	r.chain.Reorg(1, false)
	r.seals, r.head = r.seals[:1], head
	r.add(1)
	r.seal()
	r.status.Store(403)
	r.round(verify.Inconclusive, "could not be read")
	r.status.Store(0)
	r.round(verify.Inconclusive, "A reorganisation may explain it")
	r.publish()
	r.round(verify.Verified, "")
	r.wantSent("")
}

func TestAnRPCThatIsDownIsWaitedForOnce(t *testing.T) {
	r := started(t, 1)
	var requests atomic.Int64
	r.rpc.Set(devnettest.Faults{Request: func([]devnettest.Call) devnettest.Fault {
		requests.Add(1)
		return devnettest.Gateway
	}})
	r.auditCopy(verify.Inconclusive, 1)
	byAudit := requests.Swap(0)
	if r.round(verify.Inconclusive, "HTTP 504"); requests.Load() > byAudit {
		t.Errorf("%d requests, where an audit gives up after %d", requests.Load(), byAudit)
	}
}

func TestDamageOnThisMachineIsMendedAndNeverBlamedOnTheSite(t *testing.T) {
	r := started(t, 600)
	name := archive.RecordsPath(1)
	damage := func() {
		r.must(os.WriteFile(r.inCopy(name), bytes.Replace(r.read(r.inCopy(name)), []byte("forecast"), []byte("forecost"), 1), 0o644))
	}
	damage()
	if round := r.round(verify.Verified, ""); len(round.Warnings) != 1 {
		t.Errorf("warned of %q", round.Warnings)
	}
	r.auditCopy(verify.Verified, 600)
	damage()
	r.status.Store(403)
	r.round(verify.Inconclusive, "damaged on this machine")
}

func TestNamedFilesAreCopiedAndChecked(t *testing.T) {
	r := newRig(t)
	snapshot := []byte(`{"v":1}`)
	name := archive.SnapshotPath(base.SHA256(snapshot))
	r.append(ledgertest.Draft(r.desk, 1).With("snapshot", canon.Object("sha256", base.SHA256(snapshot).Digits())))
	r.seal()
	r.publish()
	r.round(verify.Inconclusive, name)
	r.round(verify.Inconclusive, name)
	r.put(name, []byte(`{"v":2}`))
	r.round(verify.Failed, "is not the file that the record names")
	r.put(name, snapshot)
	r.round(verify.Verified, "")
	if !bytes.Equal(r.read(r.inCopy(name)), snapshot) {
		t.Error("the copy has another snapshot")
	}
}

func TestAFolderIsForOneDeskAndOneWatch(t *testing.T) {
	r := started(t, 1)
	refused := func(err error, says string) {
		t.Helper()
		if _, bad := errors.AsType[*verify.InputError](err); !bad || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
	o := r.options()
	o.Target += "/" + archive.DeskPath(ledgertest.Desk(1))
	w, err := watch.Open(o)
	r.must(err)
	defer w.Close()
	_, err = w.Round(t.Context())
	refused(err, "give each desk a folder of its own")
	_, err = watch.Open(r.options())
	refused(err, "another watch")

	o.Dir = t.TempDir()
	r.must(os.WriteFile(filepath.Join(o.Dir, "index.html"), []byte("My blog"), 0o644))
	_, err = watch.Open(o)
	refused(err, "holds another site")
}
