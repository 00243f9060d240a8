package main

import (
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
	file, err := os.Open(name)
	if err != nil {
		return nil, unreadable(name, err)
	}
	return file, nil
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
