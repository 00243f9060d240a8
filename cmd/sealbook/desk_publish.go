package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

// How long an owner's command waits for the ledger to catch up with the chain.
const publishLimit = 45 * time.Second

// publishState stores what the Desk now shows, so that its pages are true even if
// the agent never runs again. The command has done its work by then, and never fails for this.
func (o *ownedDesk) publishState() {
	options, err := dbOptions(o.cmd)
	if err != nil || o.cmd.Context().Err() != nil {
		return // the owner's commands need no database
	}
	if _, err := os.Stat(options.Dir); options.URL == "" && err != nil {
		return // no agent has run here, and an empty database would only pass for a lost one
	}
	if err := o.sync(); err != nil {
		fmt.Fprintf(o.Log, "The desk's pages may not show this until `sealbook sync` has run: %s\n", base.PlainText(err.Error()))
	}
}

func (o *ownedDesk) sync() error {
	db, err := openDB(o.cmd)
	if err != nil {
		return err
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(o.cmd.Context(), publishLimit)
	defer cancel()
	if _, err := ledger.New(db.Pool).Desk(ctx, o.address); errors.Is(err, ledger.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	sealer, err := seal.New(ctx, db.Pool, o.RPC, o.address, nil, nil)
	if err == nil {
		_, err = sealer.Sync(ctx)
	}
	return err
}
