package record

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

func hashOf(digit string) string    { return "0x" + strings.Repeat(digit, 64) }
func addressOf(digit string) string { return "0x" + strings.Repeat(digit, 40) }

var trade = `{
  "schemaVersion": 2, "kind": "decision", "chainId": 31337, "desk": "` + addressOf("A") + `", "seq": 7,
  "prevHash": "` + hashOf("1") + `", "chain": {"seqBefore": 3, "headBefore": "` + hashOf("2") + `"},
  "decidedAt": "2028-02-29T23:59:59.9999Z", "wake": {"scheduledFor": "2028-02-29T23:55:00Z", "trigger": "tick"},
  "mode": "on_its_own", "mandate": {"version": 1, "fingerprint": "` + hashOf("3") + `"},
  "valuation": null, "need": {"driftBps": -400, "thresholdBps": 300, "limitedByPerActionLimit": false},
  "candidate": {"id": "c", "side": "sell", "token": "` + addressOf("b") + `", "symbol": "X", "amountIn": "2", "amountInUnit": "X", "why": "\u0000\u2028📈"},
  "deferral": null, "blockers": [],
  "evidence": [
    {"id": "a", "kind": "cost", "pinnedFeeTier": 500, "costBps": 6, "quoteOut": "10", "quoteOutUnit": "USDG"},
    {"id": "b", "kind": "event", "eventKind": "split", "eventDate": "2028-99-99", "timing": null, "daysAway": 2}
  ],
  "serv": {"promptVersion": "p", "model": "m", "mode": "raw", "latencyMs": 1, "totalTokens": null, "finishReason": null,
    "error": null, "rejectedByOurChecks": [], "decision": {"option": "ACT_PART", "partPercent": 50, "confidencePercent": 100,
    "reasons": [{"text": "t", "evidenceIds": ["a"]}], "rejected": [], "newsExplainsGap": "no", "warnings": [], "ruleIds": []}},
  "gate": null, "override": null, "outcome": "ACTED_IN_PART", "ask": null,
  "preview": {"amountIn": "1.0", "expectedOut": "5", "minOut": "4.95", "slippageBps": 100, "deadline": null}
}`

var early = `{"schemaVersion": 0, "kind": "decision", "chainId": 1, "desk": "` + addressOf("a") + `", "seq": 2,
  "createdAt": "2026-01-01T00:00:00Z", "trigger": "t", "mode": "any", "outcome": "any", "evidence": []}`

func same(a, b *Record) bool { return reflect.DeepEqual(a, b) }

func refusal(err error) string {
	if _, ok := errors.AsType[*canon.Error](err); ok {
		return "unreadable"
	} else if _, ok := errors.AsType[*InvalidError](err); ok {
		return "invalid"
	} else if _, ok := errors.AsType[*NewerError](err); ok {
		return "newer"
	}
	return ""
}

func mustParse(t testing.TB, text string) *Record {
	t.Helper()
	r, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func edit(t *testing.T, text, from, to string) string {
	t.Helper()
	if !strings.Contains(text, from) {
		t.Fatalf("no %s to edit", from)
	}
	return strings.Replace(text, from, to, 1)
}

func TestMembers(t *testing.T) {
	hash := func(digit string) base.Hash { h, _ := base.ParseHash(hashOf(digit)); return h }
	address := func(digit string) base.Address { a, _ := base.ParseAddress(addressOf(digit)); return a }
	canonical, _ := canon.Canonical([]byte(trade))
	want := &Record{
		Bytes: canonical, Fingerprint: base.Keccak(canonical), Version: 2, ChainID: 31337, Desk: address("a"), Seq: 7,
		Date: base.Date(2028, 3, 1) - 1, Mode: "on_its_own", Outcome: "ACTED_IN_PART", HasPrevHash: true, PrevHash: hash("1"),
		SeqBefore: 3, HeadBefore: hash("2"), Side: "sell", Token: address("b"), AmountIn: "1.0", MinOut: "4.95",
		HasMandate: true, Mandate: hash("3"),
	}
	for _, text := range []string{
		trade, string(canonical), "\ufeff" + strings.ReplaceAll(trade, "\n", "\r\n"),
		edit(t, trade, `"seq": 7`, `"s\u0065q": 0.70e1`), trade + strings.Repeat(" ", 8*MaxBytes),
	} {
		data := []byte(text)
		got, err := Parse(data)
		clear(data) // a Record must not lean on its caller's bytes
		if err != nil || !same(got, want) || !got.Acted() {
			t.Errorf("%v\n got %+v\nwant %+v", err, got, want)
		}
	}
}

func TestFaultsHavePaths(t *testing.T) {
	for _, c := range []struct{ from, to, paths string }{
		{`"seq": 7`, `"seq": 0`, "seq"},
		{`"seq": 7`, `"seq": 7.0000000000000000001`, "seq"},
		{`"seq": 7`, `"seq": 9007199254740992`, "seq"},
		{`"seq": 7`, `"Seq": 7`, "seq Seq"},
		{`"driftBps": -400`, `"driftBps": -1e-400`, "need.driftBps"},
		{`"schemaVersion": 2`, `"schemaVersion": "2"`, "schemaVersion"},
		{`"schemaVersion": 2`, `"schemaVersion": -1`, "schemaVersion"},
		{`"schemaVersion": 2`, `"schemaVersion": 1`, "evidence[0].roundTripBpsAt100 evidence[0].costBps evidence[1].kind"},
		{`"deferral": null,`, ``, "deferral"},
		{`"blockers": []`, `"blockers": null, "a b": 1`, `blockers ["a b"]`},
		{`2028-02-29T23:55`, `2027-02-29T23:55`, "wake.scheduledFor"},
		{`"minOut": "4.95"`, `"minOut": 4`, "preview.minOut"},
		{`"minOut": "4.95"`, `"minOut": "4."`, "preview.minOut"},
		{`"partPercent": 50`, `"partPercent": 51`, "serv.decision.partPercent"},
		{`"text": "t"`, `"text": "t", "more": [{"x": 0.5}]`, "serv.decision.reasons[0].more[0].x"},
		{`"id": "b", "kind": "event",`, ``, "evidence[1].kind"},
	} {
		_, err := Parse([]byte(edit(t, trade, c.from, c.to)))
		var paths []string
		if invalid, ok := errors.AsType[*InvalidError](err); ok {
			for _, fault := range invalid.Faults {
				paths = append(paths, fault.Path)
			}
		}
		if got := strings.Join(paths, " "); got != c.paths {
			t.Errorf("%s: faults at %q, want %q: %v", c.to, got, c.paths, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	padded := func(size int) string {
		return edit(t, trade, `"why": "`, `"why": "`+strings.Repeat("x", size-len(mustParse(t, trade).Bytes)))
	}
	largest := mustParse(t, padded(MaxBytes))
	for i, c := range []struct{ text, want string }{
		{`{"schemaVersion": 99.0, "x": 0.5}`, "newer"},
		{`{"schemaVersion": 4.5}`, "invalid"},
		{`{}`, "invalid"},
		{`null`, "invalid"},
		{``, "unreadable"},
		{`{"schemaVersion": 4, "schemaVersion": 4}`, "unreadable"},
		{padded(MaxBytes + 1), "unreadable"},
		{edit(t, string(largest.Bytes), "xx", "xxx"), "unreadable"},
		{padded(7 * MaxBytes), "unreadable"},
	} {
		if _, err := Parse([]byte(c.text)); refusal(err) != c.want {
			t.Errorf("case %d: %v, want %s", i, err, c.want)
		}
	}
}

func TestFaultsAreBounded(t *testing.T) {
	_, err := Parse([]byte(edit(t, trade, `"blockers": []`, `"blockers": [`+strings.Repeat("0,", 100_000)+`0]`)))
	if text := err.Error(); len(text) > 50_000 || !strings.HasSuffix(text, "and more") {
		t.Fatalf("%d bytes, ending %q", len(text), text[len(text)-40:])
	}
}

func TestVersion0(t *testing.T) {
	with := func(member string) *Record { return mustParse(t, edit(t, early, `"seq"`, member+`, "seq"`)) }
	if mustParse(t, early).HasPrevHash || with(`"prevHash": null`).HasPrevHash {
		t.Error("it has no prevHash")
	}
	if r := with(`"prevHash": "` + hashOf("C") + `"`); !r.HasPrevHash || r.PrevHash.String() != hashOf("c") {
		t.Errorf("%+v", r)
	}
	if r := with(`"prevHash": 0`); !r.HasPrevHash || r.PrevHash.IsZero() {
		t.Errorf("what is no hash must link to nothing: %+v", r)
	}
	// It is open, so keys of later versions are allowed, and mean nothing.
	r := with(`"decidedAt": "2030-01-01T00:00:00Z", "chain": {"seqBefore": 9}, "preview": {"amountIn": "1"}, "snapshot": {"sha256": "x"}`)
	if r.Date != base.Date(2026, 1, 1) || r.SeqBefore != 0 || r.AmountIn != "" || r.HasSnapshot {
		t.Errorf("%+v", r)
	}
}

func TestVersion4(t *testing.T) {
	digest := strings.Repeat("d", 64)
	text := `{"schemaVersion": 4, "kind": "entry", "chainId": 1, "desk": "` + addressOf("a") + `", "seq": 2, "prevHash": "` + hashOf("1") + `",
	  "chain": {"seqBefore": 3, "headBefore": "` + hashOf("2") + `"}, "decidedAt": "2026-01-01T00:00:00Z", "mandate": null,
	  "title": "ACTED", "call": null, "follows": 1, "files": [{"name": "data", "sha256": "` + digest + `", "salted": true}], "trade": null}`
	r := mustParse(t, text)
	if files := r.Files(); r.Acted() || r.SeqBefore != 3 || len(files) != 1 || files[0].Name != "data" || files[0].SHA256.Digits() != digest || !files[0].Salted {
		t.Errorf("%+v names %+v", r, files)
	}
	r = mustParse(t, edit(t, text, `"trade": null`, `"trade": {"side": "buy", "token": "`+addressOf("b")+`", "amountIn": "25", "minOut": "0.1"}`))
	if !r.Acted() || r.Side != "buy" || r.Token.String() != addressOf("b") || r.AmountIn != "25" || r.MinOut != "0.1" {
		t.Errorf("%+v", r)
	}
	changeEveryByte(t, r.Bytes)
	// Version 0 is open, and its keys mean nothing.
	if files := mustParse(t, edit(t, early, `"seq"`, `"files": [{}], "seq"`)).Files(); files != nil {
		t.Errorf("version 0 names %v", files)
	}
}

func TestReadAllocatesNothing(t *testing.T) {
	line := mustParse(t, trade).Value().With("preview", nil).Bytes()
	var r Record
	if n := testing.AllocsPerRun(100, func() { r.Read(line) }); n != 0 || &r.Bytes[0] != &line[0] {
		t.Fatalf("%v allocations", n)
	}
}

// Whatever one byte of a canonical record becomes, both paths judge it alike.
func TestEveryByteChanged(t *testing.T) {
	open := edit(t, early, `"seq"`, `"a": {"b": [1, true, null, {}], "c": "d"}, "gate": null, "prevHash": "`+hashOf("1")+`", "seq"`)
	changeEveryByte(t, mustParse(t, trade).Bytes)
	changeEveryByte(t, mustParse(t, open).Bytes)
}

func changeEveryByte(t *testing.T, line []byte) {
	for i := range line {
		bothWays(t, line[:i])
		bothWays(t, slices.Delete(slices.Clone(line), i, i+1))
		for _, c := range []byte("0\" ,b\\\xff") {
			changed := slices.Clone(line)
			changed[i] = c
			bothWays(t, changed)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	line := mustParse(b, trade).Bytes
	b.SetBytes(int64(len(line)))
	var r Record
	for b.Loop() {
		r.Read(line)
	}
}
