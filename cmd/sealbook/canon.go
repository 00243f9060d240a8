package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

func init() { register(canonCommand, hashCommand) }

func canonCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "canon FILE",
		Short:   "Print the canonical bytes of a JSON value",
		GroupID: groupCheck,
		Long: `Print the RFC 8785 bytes of any JSON value, with no final newline. These are the
bytes that a fingerprint is made from. FILE may be - for standard input.

Exit 2 if there are none: FILE is not JSON, repeats a key, holds bad Unicode or
is over a limit.`,
		Example: "  sealbook canon record.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			data, err := readInput(cmd, args[0])
			if err != nil {
				return err
			}
			if data, err = canon.Decode(data); err == nil {
				data, err = canon.Canonical(data)
			}
			if err != nil {
				return unreadable(args[0], err)
			}
			_, err = cmd.OutOrStdout().Write(data)
			return err
		},
	}
}

func hashCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "hash FILE",
		Short:   "Validate a record and print its fingerprint",
		GroupID: groupCheck,
		Long: `Validate a record and print its fingerprint, the Keccak-256 of its canonical
bytes. FILE may be - for standard input.

Exit 1 if the record breaks its schema, with each bad path named; 2 if FILE cannot
be read as JSON; 4 if the record's version is newer than this program.`,
		Example: "  sealbook hash record.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			data, err := readInput(cmd, args[0])
			if err != nil {
				return err
			}
			r, err := record.Parse(data)
			if err != nil {
				return refuseRecord(args[0], err)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), r.Fingerprint)
			return err
		},
	}
}

func refuseRecord(name string, err error) error {
	if invalid, ok := errors.AsType[*record.InvalidError](err); ok {
		var lines strings.Builder
		for _, fault := range invalid.Faults {
			fmt.Fprintf(&lines, "\n  %s", fault)
		}
		return exit(exitFailed, fmt.Errorf("%s: not a valid record:%s", inputName(name), &lines))
	}
	if _, ok := errors.AsType[*record.NewerError](err); ok {
		return exit(exitInconclusive, fmt.Errorf("%s: %w", inputName(name), err))
	}
	return unreadable(name, err)
}
