package evm_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

func TestARevertIsNotMissingState(t *testing.T) {
	for members, reverted := range map[string]bool{
		refusal(3, "nope"): true, refusal(-32000, "Execution reverted"): true,
		refusal(-32000, "missing trie node"): false, refusal(-32000, "header not found"): false, refusal(-32000, "out of gas"): false,
		`"result":null`: false, `"result":"0x1"`: false,
	} {
		s := &server{each: func(canon.Value) string { return members }}
		replies, err := evm.NewClient(s, "http://127.0.0.1").Calls(t.Context(), evm.Latest, evm.Call{})
		if (err == nil) != reverted || reverted && replies[0].OK {
			t.Errorf("%s gives %v, %v", members, replies, err)
		}
	}
}

func TestNoErrorHoldsASecret(t *testing.T) {
	for url, public := range map[string]string{
		"http://127.0.0.1:8545":                        "http://127.0.0.1:8545",
		"http://127.0.0.1/v2/hunter2":                  "http://127.0.0.1/…",
		"http://127.0.0.1?key=hunter2":                 "http://127.0.0.1/…",
		"http://me:hunter2@127.0.0.1/":                 "http://127.0.0.1/…",
		"http://me:hunter2/x@127.0.0.1/":               "http:///…",
		"http://[::1]:1/hunt/hunter2?who=me@elsewhere": "http://[::1]:1/…",
		"127.0.0.1/hunter2":                            "/…",
	} {
		s := &server{each: func(canon.Value) string { return refusal(-32000, "bad key hunter2 in "+url) }}
		_, err := evm.NewClient(s, url).ChainID(t.Context())
		if got := evm.PublicURL(url); got != public || url != public && strings.Contains(err.Error(), "er2") {
			t.Errorf("%s is shown as %s, and gives %v", url, got, err)
		}
	}
}

func TestAggregate3RefusesWhatIsNotItsAnswer(t *testing.T) {
	words := func(values ...uint64) (data []byte) {
		for _, value := range values {
			word := evm.UintWord(value)
			data = append(data, word[:]...)
		}
		return data
	}
	good := words(32, 1, 32, 1, 64, 32, 7)
	if replies, err := evm.ParseAggregate3(evm.Reply{OK: true, Data: good}, 1); err != nil || replies[0].Uint(0).Int64() != 7 {
		t.Fatal(replies, err)
	}
	for _, data := range [][]byte{nil, good[:200], words(32, 2, 32, 1, 64, 32, 7), words(32, 1, 1<<63, 1, 64, 32, 7), words(32, 1, 32, 1, 64, 33, 7)} {
		if _, err := evm.ParseAggregate3(evm.Reply{OK: true, Data: data}, 1); !errors.Is(err, evm.ErrNoMulticall) {
			t.Errorf("%x gives %v", data, err)
		}
	}
}
