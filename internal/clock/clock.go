// Package clock is the one place where the program reads the date and the time of day.
// Spans, such as time-outs, are still measured with package time.
package clock

import (
	"os"
	"time"

	"github.com/sealbook/sealbook/shared/base"
)

// shiftVariable names the environment variable that moves the clock. Only the
// linker sets it, and only in the tests' build, so no release can be moved.
var shiftVariable string

var shift, _ = time.ParseDuration(os.Getenv(shiftVariable))

// Shift moves the clock of a test's process. It must come before anything reads the clock.
func Shift(by time.Duration) { shift = by }

// Time is the present.
func Time() time.Time { return time.Now().Add(shift) }

// Now is the present, as records state it.
func Now() base.Time { return base.Time(Time().UnixMilli()) }
