// Package frozen holds every release to what the earlier ones stored, published and promised.
// Each folder in testdata has one release's backup, export, proofs, commands and flags, and is
// never changed. The tests fail if that data no longer opens, audits and replays, or if a command
// or flag has gone. The golden records in shared/rules fail if a rules version writes one
// different byte. To freeze the next release:
//
//	go test -tags freeze ./internal/testing/frozen -run TestFreeze -release=4
//
// # Adding a version
//
//   - The record: declare its shape in a new file of shared/record, give it its traits, raise
//     Latest, and run make generate. Older verifiers call it inconclusive.
//   - The rules or a prompt: add a package under shared/rules/internal, and list it in
//     shared/rules. Older verifiers leave its replay unknown.
//   - The mandate or the snapshot: add a shape in shared/internal/shapes, with a rules version
//     that uses it.
//   - The database: add a file to migrations. It runs on first use, so it must keep every row and
//     be safe beside an older agent.
//   - The contract: add its code hash to shared/evm, and keep the old ones.
package frozen
