package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/reveal"
	"github.com/sealbook/sealbook/shared/base"
)

func init() { register(revealCommand) }

func revealCommand() *cobra.Command {
	var olderThan string
	var files []string
	cmd := &cobra.Command{
		Use:     "reveal SEQ... | --older-than AGE",
		GroupID: groupPublish,
		Short:   "Publish the private files of some records",
		Long: `Publish the files that records withhold, each with its salt, so that readers can hold
them against the hashes that were sealed. This cannot be undone.

Name records by seq, or by a range such as 10-20, or take all that are older than an
age. It refuses a record that is not sealed yet. It shows what it will publish, asks on
a terminal, and prints the seq of each record whose files it has published. A server
shows them at once, and an export when it next runs.`,
		Example: "  sealbook reveal 7 10-20\n  sealbook reveal 7 --file response\n  sealbook reveal --older-than 30d",
		RunE: func(cmd *cobra.Command, args []string) error {
			choice, err := reveal.ReadChoice(args, olderThan, files, clock.Time())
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
			return runReveal(cmd, ledger.New(db.Pool), desk, choice)
		},
	}
	addDBFlags(cmd)
	addLedgerDeskFlag(cmd)
	cmd.Flags().StringVar(&olderThan, "older-than", "", "an `age`, such as 90m, 12h or 30d")
	cmd.Flags().StringArrayVar(&files, "file", nil, "reveal only the file with this `name`, such as request, response or data; may be repeated")
	cmd.Flags().Bool("yes", false, "do not ask")
	return cmd
}

func runReveal(cmd *cobra.Command, l *ledger.Ledger, desk base.Address, choice reveal.Choice) error {
	ctx := cmd.Context()
	plan, err := reveal.Prepare(ctx, l, desk, choice)
	if err != nil {
		return err
	}
	printSome(cmd, plan.NeverKept, func(f reveal.File) string {
		return fmt.Sprintf("Record %d's %s was never kept, since the call held a credential.", f.Seq, base.PlainLine(f.Name))
	})
	printSome(cmd, plan.Lost, func(f reveal.File) string {
		return fmt.Sprintf("Record %d's %s is lost: this database lacks it, and only a backup can hold it.", f.Seq, base.PlainLine(f.Name))
	})
	if len(plan.Publish) == 0 {
		if plan.Shortfall() == nil {
			cmd.PrintErrln("None of these records has a file to reveal.")
		}
		return plan.Shortfall()
	}
	cmd.PrintErrf("This publishes %s, for good:\n", counted(int64(len(plan.Publish)), "file"))
	printSome(cmd, plan.Publish, func(f reveal.File) string {
		return base.PlainLine(fmt.Sprintf("  record %d, %s (%s): %s", f.Seq, f.Name, counted(f.Size, "byte"), f.Start))
	})
	if yes, _ := cmd.Flags().GetBool("yes"); !yes && term.IsTerminal(int(os.Stdin.Fd())) && !askYes(cmd, "Publish?") {
		return errors.New("nothing was revealed")
	}
	if err := plan.Apply(ctx, func(seq int64) { fmt.Fprintln(cmd.OutOrStdout(), seq) }); err != nil {
		return err
	}
	return plan.Shortfall()
}

// printSome gives a line to each of the first files, and counts the rest.
func printSome(cmd *cobra.Command, files []reveal.File, line func(reveal.File) string) {
	const most = 20
	for _, f := range files[:min(len(files), most)] {
		cmd.PrintErrln(line(f))
	}
	if len(files) > most {
		cmd.PrintErrf("  and %d more, through record %d\n", len(files)-most, files[len(files)-1].Seq)
	}
}
