package record

import (
	"testing"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// The value and its hash are those that Shijima publishes in its hashing.test.ts (MIT licence).
// They show that the two systems hash alike. The value is no valid record.
func TestShijimasHashingVector(t *testing.T) {
	const value = `{
		"schemaVersion": 1, "desk": "0x00000000000000000000000000000000000000aa", "seq": 7,
		"prevHash": "0x0000000000000000000000000000000000000000000000000000000000000000",
		"outcome": "WAIT_REOPEN", "token": "0xd0601CE157Db5bdC3162BbaC2a2C8aF5320D9EEC",
		"amountUsdg": "120.50", "gapBps": 149, "confidence": "0.72",
		"rejected": [{"option": "ACT_NOW", "reason": "premium is not explained by any headline"}], "note": null
	}`
	const want = "0x48b3816a1fcddb1159fde378e715252ae053ba7cbfc793c18d6a83e961709190"
	canonical, err := canon.Canonical([]byte(value))
	if got := base.Keccak(canonical).String(); err != nil || got != want {
		t.Errorf("the hash is %s, %v", got, err)
	}
	if _, err := Parse([]byte(value)); err == nil {
		t.Error("it passes for a record")
	}
}
