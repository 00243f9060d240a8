package importer

import (
	"io"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
)

// An agent on a pipe needs each fingerprint before it can write its next line.
func TestEachLineIsAnsweredBeforeTheNextArrives(t *testing.T) {
	l, desk := ledger.New(pgtest.New(t).Pool), ledgertest.Desk(1)
	input, agent := io.Pipe()
	answers, ended := make(chan ledger.Appended), make(chan error)
	go func() {
		ended <- Import(t.Context(), l, ledgertest.ChainID, desk, input, io.Discard, func(done []ledger.Appended) error {
			for _, a := range done {
				answers <- a
			}
			return nil
		})
	}()
	for n := range 3 {
		if _, err := agent.Write(append(ledgertest.Draft(desk, n).Bytes(), '\n')); err != nil {
			t.Fatal(err)
		}
		answer := <-answers
		if last, err := l.Last(t.Context(), desk); err != nil || last.Fingerprint != answer.Fingerprint || answer.Seq != int64(n+1) {
			t.Fatalf("answered %v before it was committed: %v", answer, err)
		}
	}
	agent.Close()
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
}
