package verify_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/verify"
)

const exampleDesk = "0x00000000000000000000000000000000000000aa"

const exampleRecord = `{"schemaVersion":0,"kind":"decision","chainId":31337,"desk":"` + exampleDesk + `","seq":1,` +
	`"createdAt":"2026-09-22T20:00:00Z","trigger":"tick","mode":"shadow","outcome":"WAITED","evidence":[]}`

// A record with no seal needs no RPC. For one that has, set Options.Transport:
// the repository's examples/go does so with net/http.
func ExampleCheck() {
	report, err := verify.Check(context.Background(), []byte(exampleRecord), verify.Options{Desk: exampleDesk})
	if err != nil {
		log.Fatal(err) // it could not be read, so there is no verdict
	}
	fmt.Println(report.Verdict)
	fmt.Println(report.Summary)
	// Output:
	// unsealed
	// Record 1 is well formed, but this file does not name its seal, so nothing here ties it to the chain.
}

// A folder in memory is an archive.Fetcher.
type folder map[string]string

func (f folder) Fetch(_ context.Context, location string, limit int) ([]byte, error) {
	text, ok := f[location]
	if !ok {
		return nil, archive.ErrMissing
	} else if len(text) > limit {
		return nil, archive.ErrTooLarge
	}
	return []byte(text), nil
}

// Evidence of a fault needs no RPC either.
func ExampleAudit() {
	published := folder{
		"copy/head.json":       `{"v":1,"chainId":31337,"desk":"` + exampleDesk + `","records":2,"seals":0}`,
		"copy/records/0.jsonl": exampleRecord + "\n" + exampleRecord + "\n",
	}
	report, err := verify.Audit(context.Background(), "copy", verify.Options{Files: published})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict, "at record", report.FirstBad)
	fmt.Println(report.Summary)
	// Output:
	// failed at record 2
	// Record 1 stands in the place of record 2: records are left out, repeated or out of order.
}
