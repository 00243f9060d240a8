package ledger_test

import (
	"log"
	"os"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/pgtest"
)

// The example finds a database where a reader's program would.
func TestMain(m *testing.M) {
	url, drop, err := pgtest.Create(false)
	if err == nil {
		err = os.Setenv("DATABASE_URL", url)
	}
	if err == nil {
		m.Run()
		err = drop()
	}
	if err != nil {
		log.Fatal(err)
	}
}
