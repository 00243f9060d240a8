package verify

import (
	"context"

	"github.com/sealbook/sealbook/shared/verify/internal/explain"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// auditedStatement is what a deep audit keeps of the desk's statement.
type auditedStatement struct{}

// readStatement runs once in a deep audit, after a.history.Actions is read and before the first record.
func (a *auditor) readStatement(context.Context) {}

// compareWithStatement is given every record in order. A fault counts only if the chain has the record's block.
func (a *auditor) compareWithStatement(*judge.Decision) (balances, feeds judge.Finding) {
	return balances, feeds
}

// concludeStatement puts the statement into the report, with the caveats that come of it.
func (a *auditor) concludeStatement(*explain.Conclusion) {}
