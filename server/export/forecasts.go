package export

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

// Postgres's codes for a role that may not write, and for a replica.
const insufficientPrivilege, readOnlyTransaction = "42501", "25006"

// revealForecasts publishes a desk's private forecasts that have ended, unless this exporter may only read.
func (e *Exporter) revealForecasts(ctx context.Context, desk base.Address) error {
	if e.forecasts[desk] == nil {
		e.forecasts[desk] = &ledger.Forecasts{Desk: desk}
	}
	_, err := e.forecasts[desk].RevealEnded(ctx, e.ledger, clock.Now())
	refusal, _ := errors.AsType[*pgconn.PgError](err)
	if err == nil || refusal != nil && (refusal.Code == insufficientPrivilege || refusal.Code == readOnlyTransaction) {
		return nil
	}
	return fmt.Errorf("desk %s: %w", desk, err)
}
