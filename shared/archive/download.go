package archive

import (
	"context"
	"strconv"

	"github.com/sealbook/sealbook/shared/base"
)

// The command and the browser share what a host's answer means, and when a download is tried again.

const tries = 3

// Passing is a failure that another try may not meet.
type Passing struct{ Cause error }

func (p Passing) Error() string { return p.Cause.Error() }
func (p Passing) Unwrap() error { return p.Cause }

// A statusError is equal to any other of the same status.
type statusError int

func (e statusError) Error() string { return "the host answered HTTP " + strconv.Itoa(int(e)) }

// StatusError says why an answer with this HTTP status is not the file, or gives nil.
func StatusError(status int) error {
	refused := statusError(status)
	switch {
	case status == 200:
		return nil
	case status == 404 || status == 410:
		return ErrMissing
	case status == 408 || status == 429 || status >= 500:
		return Passing{refused}
	}
	return refused
}

// Retry calls get until it gives something other than a Passing error, a few times at most.
func Retry(ctx context.Context, wait func(context.Context, base.Time) error, get func() error) error {
	for try := 1; ; try++ {
		err := get()
		if _, passing := err.(Passing); !passing || try == tries { //nolint:errorlint // errors.As needs reflection
			return err
		}
		if err := wait(ctx, base.Time(try)*base.Second/2); err != nil {
			return err
		}
	}
}
