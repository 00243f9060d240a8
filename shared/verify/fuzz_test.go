package verify_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

// remembered asks the chain each question once, and may spoil one answer.
type remembered struct {
	*nodes
	answers *sync.Map
	spoil   func(answer []byte) []byte
}

func (r remembered) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	answer, ok := r.answers.Load(url + string(body))
	if !ok {
		answer = must(r.nodes.Post(ctx, url, body, limit)).Body
		r.answers.Store(url+string(body), answer)
	}
	if r.spoil != nil {
		answer = r.spoil(answer.([]byte))
	}
	return evm.Response{Status: 200, Body: answer.([]byte)}, nil
}

// splice puts text in the place of some bytes. The inputs of these targets are
// such edits, which mean the same whatever addresses a run's chain has.
func splice(data []byte, at uint32, cut uint16, text []byte) []byte {
	start := int(at) % (len(data) + 1)
	return slices.Concat(data[:start], text, data[min(start+int(cut), len(data)):])
}

// fuzzed is a wait, sealed by the trade that follows it.
func fuzzed(f *testing.F) *agent {
	a := newAgent(f, tradedChain(f))
	a.decide("WAIT_REOPEN")
	a.trade()
	for which := range uint8(8) {
		f.Add(which, uint32(40), uint16(1), []byte("1"))
		f.Add(which, uint32(0), uint16(65535), []byte(`{"id":1,"result":[]}`))
		f.Add(which, uint32(300), uint16(0), []byte("\n"))
	}
	return a
}

func wellFormed(t *testing.T, report interface{ JSON() []byte }, err error) bool {
	if err != nil {
		if !errors.As(err, new(*verify.InputError)) {
			t.Fatal(err)
		}
		return false
	}
	if text, err := canon.Canonical(report.JSON()); err != nil || !bytes.Equal(text, report.JSON()) {
		t.Fatalf("%v in %s", err, report.JSON())
	}
	return true
}

// FuzzPublishedFiles holds that no edit of the files, or of a proof, gets
// "verified" for anything but the true records.
func FuzzPublishedFiles(f *testing.F) {
	a := fuzzed(f)
	truth := a.options()
	truth.Transport = remembered{nodes: &nodes{chain: a.chain}, answers: new(sync.Map)}
	proofURL := site + "proof.json"
	truth.Files.(files)[proofURL] = must(verify.Proof(f.Context(), a.page(1), truth))
	paths := []string{proofURL, a.at(archive.HeadPath), a.at(archive.RecordsPath(0)), a.at(archive.SealsPath(0))}
	for _, path := range slices.Sorted(maps.Keys(a.extra)) {
		paths = append(paths, a.at(path))
	}
	f.Fuzz(func(t *testing.T, which uint8, at uint32, cut uint16, text []byte) {
		o, edited, path := truth, maps.Clone(truth.Files.(files)), paths[int(which)%len(paths)]
		edited[path] = splice(edited[path], at, cut, text)
		o.Files, o.Deep = edited, which >= 128
		target := a.page(1)
		if path == proofURL {
			target = proofURL
		} else if report, err := verify.Audit(t.Context(), a.folder(), o); wellFormed(t, report, err) && report.Verdict == verify.Verified && report.SealedFingerprint != a.newest() {
			t.Fatalf("%s", report.JSON())
		}
		report, err := verify.CheckAt(t.Context(), target, o)
		if wellFormed(t, report, err) && report.Verdict == verify.Verified && report.Fingerprint != base.Keccak(a.records[report.Seq-1]) {
			t.Fatalf("%s", report.JSON())
		}
	})
}

// FuzzRPCAnswers holds that while one RPC is sound, nothing that another says fails a true record.
func FuzzRPCAnswers(f *testing.F) {
	a := fuzzed(f)
	answers, published := new(sync.Map), a.publish()
	f.Fuzz(func(t *testing.T, which uint8, at uint32, cut uint16, text []byte) {
		behaviour := [...]string{"nitro", "recent+unindexed"}[which/64%2]
		options := func() verify.Options {
			var mu sync.Mutex
			posts := -1
			sound := remembered{nodes: &nodes{chain: a.chain}, answers: answers}
			spoilt := sound
			spoilt.spoil = func(answer []byte) []byte {
				mu.Lock()
				defer mu.Unlock()
				if posts++; posts != int(which%16) {
					return answer
				}
				return splice(answer, at, cut, text)
			}
			return verify.Options{Files: published, Deep: which >= 128, Transport: pair{sound, spoilt}, RPC: []string{rpcURL(behaviour), rpcURL("honest")}}
		}
		if report, err := verify.CheckAt(t.Context(), a.page(2), options()); !wellFormed(t, report, err) || report.Verdict == verify.Failed {
			t.Fatalf("%v %s", err, report.JSON())
		}
		if report, err := verify.Audit(t.Context(), a.folder(), options()); !wellFormed(t, report, err) || report.Verdict == verify.Failed {
			t.Fatalf("%v %s", err, report.JSON())
		}
	})
}

// A pair sends what is for the honest RPC to its first, and all else to its second.
type pair struct {
	remembered
	other remembered
}

func (p pair) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	if url == rpcURL("honest") {
		return p.remembered.Post(ctx, url, body, limit)
	}
	return p.other.Post(ctx, url, body, limit)
}
