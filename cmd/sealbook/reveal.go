package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

func init() { register(revealCommand) }

func revealCommand() *cobra.Command {
	var olderThan string
	cmd := &cobra.Command{
		Use:     "reveal SEQ... | --older-than AGE",
		GroupID: groupPublish,
		Short:   "Publish the private files of some records",
		Long: `Publish the files that records withhold, each with its salt, so that readers can hold
them against the hashes that were sealed. This cannot be undone.

Name records by seq, or by a range such as 10-20, or take all that are older than an
age. It prints the seq of each record whose files it has published. A server shows them
at once, and an export when it next runs.`,
		Example: "  sealbook reveal 7 10-20\n  sealbook reveal --older-than 30d",
		RunE: func(cmd *cobra.Command, args []string) error {
			choice, err := readRevealChoice(args, olderThan, time.Now())
			if err != nil {
				return exit(exitUsage, err)
			}
			desk, err := ledgerDesk(cmd)
			if err != nil {
				return err
			}
			db, err := openDB(cmd)
			if err != nil {
				return err
			}
			defer db.Close()
			return reveal(cmd, ledger.New(db.Pool), desk, choice)
		},
	}
	addDBFlags(cmd)
	addLedgerDeskFlag(cmd)
	cmd.Flags().StringVar(&olderThan, "older-than", "", "an `age`, such as 90m, 12h or 30d")
	return cmd
}

// A revealChoice is the records dated before a time, within any of some ranges of seq or with no ranges.
type revealChoice struct {
	before base.Time
	ranges [][2]int64
}

func readRevealChoice(args []string, olderThan string, now time.Time) (c revealChoice, err error) {
	if (len(args) == 0) == (olderThan == "") {
		return c, errors.New("name the records by seq, or give --older-than, but not both")
	}
	if c.before = math.MaxInt64; olderThan != "" {
		age, err := time.ParseDuration(olderThan)
		if days, ok := strings.CutSuffix(olderThan, "d"); ok {
			var n uint64
			n, err = strconv.ParseUint(days, 10, 16)
			age = time.Duration(n) * 24 * time.Hour
		}
		if err != nil || age < 0 {
			return c, fmt.Errorf("--older-than %q is not an age, such as 90m, 12h or 30d", olderThan)
		}
		c.before = base.Time(now.Add(-age).UnixMilli())
	}
	for _, arg := range args {
		from, to, isRange := strings.Cut(arg, "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.ParseInt(from, 10, 64)
		last, badLast := strconv.ParseInt(to, 10, 64)
		if badFirst != nil || badLast != nil || first < 1 || last < first {
			return c, fmt.Errorf("%q is not a record's seq, or a range such as 10-20", arg)
		}
		c.ranges = append(c.ranges, [2]int64{first, last})
	}
	return c, nil
}

func (c revealChoice) takes(seq int64) bool {
	return c.ranges == nil || slices.ContainsFunc(c.ranges, func(r [2]int64) bool { return r[0] <= seq && seq <= r[1] })
}

func reveal(cmd *cobra.Command, l *ledger.Ledger, address base.Address, choice revealChoice) error {
	ctx := cmd.Context()
	desk, err := l.Desk(ctx, address)
	if err != nil {
		return fmt.Errorf("desk %s: %w", address, err)
	}
	// A slip of the hand is caught before anything is published.
	for _, r := range choice.ranges {
		if r[1] > desk.Records {
			return fmt.Errorf("there is no record %d, since the desk has %s; nothing was revealed", r[1], counted(desk.Records, "record"))
		}
	}
	withheld, err := l.Withheld(ctx, address, choice.before)
	if err != nil {
		return err
	}
	sealedThrough, err := l.SealedThrough(ctx, address)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(withheld, func(seq int64) bool { return !choice.takes(seq) })
	for _, seq := range chosen {
		if _, err := l.Reveal(ctx, address, seq); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), seq)
	}
	if len(chosen) == 0 {
		cmd.PrintErrln("None of these records has a file to reveal.")
	} else if last := chosen[len(chosen)-1]; last > sealedThrough {
		cmd.PrintErrf("note: record %d is not sealed yet, so nothing proves when it was written\n", last)
	}
	return nil
}
