package record_test

import (
	"fmt"

	"github.com/sealbook/sealbook/shared/record"
)

func ExampleParse() {
	r, err := record.Parse([]byte(`{
		"schemaVersion": 0, "kind": "decision", "chainId": 31337, "seq": 5.0,
		"desk": "0x00000000000000000000000000000000000000aB",
		"createdAt": "2026-03-01T10:00:00Z", "trigger": "tick", "mode": "shadow",
		"outcome": "WAITED", "evidence": [], "note": "café"
	}`))
	if err != nil {
		panic(err)
	}
	fmt.Println(r.Seq, r.Fingerprint)

	_, err = record.Parse(r.Value().With("seq", 0).Raw())
	fmt.Println(err)
	// Output:
	// 5 0xaded0982fddfa7e4a2af5cc1010fdb9eda2830ead47245b98b88fc5535687b4b
	// not a valid record: seq: want an integer from 1 to 2^53-1; found 0
}
