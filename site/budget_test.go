package site_test

import (
	"context"
	"net"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/serve"
)

// The count is of everything that a first visit transfers: the page, its scripts and its styles as well as data.
func TestAYearOfRecordsLoadsUnder300KB(t *testing.T) {
	db, desk := pgtest.New(t), ledgertest.Desk(1)
	ledgertest.Fill(t, ledger.New(db.Pool), desk, 100_000)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- serve.Run(ctx, listener, db.Pool, serve.Options{}) }()
	t.Cleanup(func() {
		stop()
		must(t, <-served)
	})

	browser := browsertest.New(t)
	// The last record of a full file.
	d := decision{Desk: desk.String(), Seq: 390 * 256}
	for _, c := range []struct{ page, ready, shows string }{
		{d.agent(), ".chart svg", "1 to 20 of 100,000"},
		{d.agent() + "&outcome=ACTED&asset=NVDA&page=30", ".chart svg", "581 to 600 of 1,250"},
		{d.page(), ".story", "Decision 99840"},
	} {
		r := newReader(t, browser, "http://"+listener.Addr().String()+"/")
		r.visit(c.page)
		r.Wait(`document.querySelector(` + quote(c.ready) + `)`)
		r.sees("main", c.shows)
		var total int64
		for _, request := range r.Requests() {
			total += request.Bytes
		}
		t.Logf("%s: %d KB in %d requests", c.page, total/1000, len(r.Requests()))
		if total >= 300_000 {
			t.Errorf("%s transfers %d bytes: %v", c.page, total, r.Requests())
		}
	}
}
