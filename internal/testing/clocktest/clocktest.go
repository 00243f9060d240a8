// Package clocktest gives a package's tests, and the programs that they run, a clock of
// their own. It keeps real speed, but starts in a regular session whatever the day is.
package clocktest

import (
	"os"
	"time"

	"github.com/sealbook/sealbook/internal/clock"
)

// Variable holds how far the clock is from the machine's. Child processes inherit it.
const Variable = "SEALBOOK_TEST_CLOCK"

// LinkerFlag makes a build of the program heed [Variable].
const LinkerFlag = "-X github.com/sealbook/sealbook/internal/clock.shiftVariable=" + Variable

// StartAt sets the clock, unless a parent process has. Call it from init or TestMain.
func StartAt(start time.Time) {
	shift, err := time.ParseDuration(os.Getenv(Variable))
	if err != nil {
		shift = time.Until(start)
	}
	clock.Shift(shift)
	if err := os.Setenv(Variable, shift.String()); err != nil {
		panic(err)
	}
}
