package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/shared/canon"
)

// openInput opens a command's FILE, which may be "-". Its error carries exitUsage.
func openInput(cmd *cobra.Command, name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	// A named pipe waits for its writer, both to open and to read.
	file, err := untilInterrupted(cmd.Context(), func() (*os.File, error) { return os.Open(name) })
	if err != nil {
		return nil, unreadable(name, err)
	}
	return struct {
		io.Reader
		io.Closer
	}{interruptible{cmd.Context(), file}, file}, nil
}

var errInterrupted = errors.New("interrupted")

// untilInterrupted gives up on a call that cannot be cancelled, when ctx ends.
func untilInterrupted[T any](ctx context.Context, call func() (T, error)) (none T, _ error) {
	var result T
	ended := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		ended <- err
	}()
	select {
	case err := <-ended:
		return result, err
	case <-ctx.Done():
		return none, errInterrupted
	}
}

// An interruptible reader stops waiting for input when its context ends.
type interruptible struct {
	ctx    context.Context
	source io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	// A read that was given up may still end, and must not then write into p.
	own := make([]byte, min(len(p), 64<<10))
	n, err := untilInterrupted(r.ctx, func() (int, error) { return r.source.Read(own) })
	return copy(p, own[:n]), err
}

// readInput is the whole of a command's FILE, as it was saved. Its error carries exitUsage.
func readInput(cmd *cobra.Command, name string) ([]byte, error) {
	input, err := openInput(cmd, name)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	data, err := io.ReadAll(io.LimitReader(input, canon.MaxBytes+1))
	if err == nil && len(data) > canon.MaxBytes {
		err = fmt.Errorf("larger than the limit of %d MiB", canon.MaxBytes>>20)
	}
	if err != nil {
		return nil, unreadable(name, err)
	}
	return data, nil
}

// unreadable ends a command whose FILE cannot be read, naming the file once.
func unreadable(name string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return exit(exitUsage, fmt.Errorf("%s: %w", inputName(name), err))
}

func inputName(name string) string {
	if name == "-" {
		return "standard input"
	}
	return name
}
