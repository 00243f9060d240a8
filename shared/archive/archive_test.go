package archive_test

import (
	"bytes"
	"context"
	"reflect"
	"slices"
	"testing"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

var desk = base.Address{0xab}

func TestParsePlace(t *testing.T) {
	d, folder := desk.String(), "https://host.test/sub/data/"+desk.String()
	for location, want := range map[string]archive.Place{
		"https://host.test/sub/decision.html?desk=" + d + "&seq=7#why":                 {Name: "decision.html", Folder: folder, Desk: desk, HasDesk: true, Seq: 7},
		"https://host.test/sub/decision?seq=7&seq=8&desk=0xAB" + d[4:] + "&desk=0x1":   {Name: "decision", Folder: folder, Desk: desk, HasDesk: true, Seq: 7},
		"https://host.test/sub/agent.html?desk=" + d + "&rpc=https%3A%2F%2Fa.test%2Fk": {Name: "agent.html", Folder: folder, Desk: desk, HasDesk: true, RPC: []string{"https://a.test/k"}},
		folder + "/?rpc=file:///etc": {Name: d, Folder: folder, Desk: desk, HasDesk: true},
		folder + "/head.json":        {Name: "head.json", Folder: folder, Desk: desk, HasDesk: true},
		"/saved/what?#/copy":         {Name: "copy", Folder: "/saved/what?#/copy"},
	} {
		if got, err := archive.ParsePlace(location); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v", location, got, err)
		}
	}
	for _, query := range []string{"", "desk=" + d, "desk=" + d + "&seq=0", "desk=" + d + "&seq=-1", "desk=me&seq=1"} {
		if _, err := archive.ParsePlace("https://host.test/decision.html?" + query); err == nil {
			t.Errorf("%q is taken", query)
		}
	}
}

// host serves a desk of 1,200 records. Action n seals record 2n, but for the
// first 300 after 256, which are the owner's.
type host struct{}

func (host) Fetch(_ context.Context, location string, _ int) ([]byte, error) {
	var file []byte
	for n := int64(1); n <= 1200; n++ {
		seal := archive.Seal{ChainSeq: n, RecordSeq: 2 * n, BlockNumber: uint64(n)}
		if n > 256 && n <= 556 {
			seal.RecordSeq = 0
		}
		switch location {
		case "/" + archive.RecordsPath(archive.FileOf(n)):
			file = append(append(file, canon.Object("schemaVersion", 0, "kind", "decision", "chainId", 1, "desk", desk, "seq", n,
				"createdAt", base.Time(0), "trigger", "", "mode", "", "outcome", "", "evidence", []string{}).Bytes()...), '\n')
		case "/" + archive.SealsPath(archive.FileOf(n)):
			file = append(append(file, seal.Value().Bytes()...), '\n')
		}
	}
	return file, nil
}

func TestProofFindsTheNearestSealAcrossFiles(t *testing.T) {
	for seq, want := range map[int64]struct{ action, walk int }{1: {1, 2}, 256: {128, 1}, 511: {256, 2}, 513: {557, 602}, 1180: {590, 1}, 1181: {0, 1}} {
		p, err := archive.Folder{Files: host{}}.Proof(t.Context(), archive.Head{Records: 1200, Seals: 590}, seq, archive.Shown{})
		if err != nil || len(p.Records) != want.walk || (p.Seal == nil) != (want.action == 0) || p.Seal != nil && p.Seal.BlockNumber != uint64(want.action) {
			t.Errorf("record %d: %v, or a walk of %d to %+v", seq, err, len(p.Records), p.Seal)
		}
	}
}

// FuzzProof holds that whatever is read as a proof can be saved, and reads back the same.
func FuzzProof(f *testing.F) {
	f.Add([]byte(`{"proof":1,"records":[{"schemaVersion":0,"n":9007199254740993},5.0],"seal":{"txHash":"` + base.Hash{1}.String() + `","blockNumber":7},"snapshot":"{\"a\":\"\u00e9\"}","mandate":{"b":0.5}}`))
	f.Add([]byte("\xef\xbb\xbf" + `{"proof":1,"records":[null],"seal":null,"snapshot":"","later":[]}`))
	f.Add([]byte("\xff\xfe{\x00}\x00"))
	f.Add([]byte(`{"schemaVersion":1,"kind":"decision","proof":1}`))
	f.Fuzz(func(t *testing.T, saved []byte) {
		p, err := archive.ParseProof(saved)
		if err != nil {
			return
		}
		file, err := p.Encode()
		if err != nil {
			t.Fatal(err)
		}
		again, err := archive.ParseProof(file)
		if _, tooDeep := canon.Parse(file); tooDeep != nil && bytes.Count(saved, []byte("["))+bytes.Count(saved, []byte("{")) > canon.MaxDepth-2 {
			return // a bare record may be nested to the limit already
		}
		if err != nil || !slices.EqualFunc(again.Records, p.Records, bytes.Equal) || !reflect.DeepEqual(again.Seal, p.Seal) ||
			!reflect.DeepEqual(again.Snapshot, p.Snapshot) || !bytes.Equal(again.Mandate, p.Mandate) {
			t.Fatalf("%q was saved as %q, which gives %+v, %v", saved, file, again, err)
		}
	})
}
