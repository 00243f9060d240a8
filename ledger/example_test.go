package ledger_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

// An agent of your own stores what its model will see, and appends its decision.
// The fingerprint is what it then sends to its Desk as decisionHash.
func Example() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	book := ledger.New(pool)
	if err := book.Migrate(ctx); err != nil {
		log.Fatal(err)
	}
	desk, _ := base.ParseAddress("0x1111111111111111111111111111111111111111")

	snapshot, err := book.PutSnapshot(ctx, desk, []byte(`{"nvdaUsd":181.5}`))
	if err != nil {
		log.Fatal(err)
	}
	// The ledger fills in seq, prevHash and chain.
	entry := ledger.Entry{Key: "2026-09-22T20:00", Record: fmt.Appendf(nil, `{
		"schemaVersion": 3, "kind": "decision", "chainId": 4663, "desk": %q,
		"decidedAt": "2026-09-22T20:00:00Z", "mode": "shadow", "outcome": "WAITED",
		"wake": {"scheduledFor": "2026-09-22T20:00:00Z", "trigger": "schedule", "pausedSince": null},
		"snapshot": {"sha256": %q}, "blockers": [], "evidence": [],
		"approvalOf": null, "ask": null, "block": null, "candidate": null, "deferral": null,
		"gate": null, "mandate": null, "need": null, "override": null, "performance": null,
		"preview": null, "rules": null, "serv": null, "target": null, "valuation": null
	}`, desk, snapshot.Digits())}

	for range 2 { // the key makes a retry safe
		appended, err := book.Append(ctx, 4663, desk, entry)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(appended.Seq, appended.Fingerprint, appended.New)
	}
	pool.Close()
	// Output:
	// 1 0x0d0aa4d2f466b889e3c427ad3ca64c6eb341460110d1465fae06803290a329ac true
	// 1 0x0d0aa4d2f466b889e3c427ad3ca64c6eb341460110d1465fae06803290a329ac false
}
