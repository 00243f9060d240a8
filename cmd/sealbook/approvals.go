package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/shared/base"
)

func init() { register(approvalsCommand) }

func approvalsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "approvals", GroupID: groupAgent, Short: "Answer the moves that wait for the owner"}
	addDeskFlags(cmd)
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "Show the requests that can still be answered", Args: cobra.NoArgs, RunE: listApprovals},
		answerCommand(true, "approve SEQ...|all", "Let moves go ahead, if the limits and the quote still allow them"),
		answerCommand(false, "reject SEQ...|all", "Turn moves down"),
	)
	return cmd
}

func listApprovals(cmd *cobra.Command, _ []string) error {
	return withDesks(cmd, false, func(cfg *config.Config, db *pg.DB) error {
		now, none := clock.Now(), true
		for _, d := range cfg.Desks {
			requests, err := agent.Owner{DB: db.Pool, Desk: d.Address}.Requests(cmd.Context())
			if err != nil {
				return fmt.Errorf("%s: %w", d.Name, err)
			}
			for _, r := range requests {
				none = false
				fmt.Fprintf(cmd.OutOrStdout(), "%d  %s: %s (%d min left)\n   %s\n",
					r.Seq, base.PlainLine(d.Name), base.PlainLine(r.Move), (r.Expires-now)/base.Minute, base.PlainLine(r.Why))
				if r.Cut != "" {
					fmt.Fprintf(cmd.OutOrStdout(), "   %s\n", base.PlainLine(r.Cut))
				}
			}
		}
		if none {
			fmt.Fprintln(cmd.ErrOrStderr(), "Nothing waits for an answer.")
		}
		return nil
	})
}

func answerCommand(approved bool, use, short string) *cobra.Command {
	var note string
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			all := len(args) == 1 && strings.EqualFold(args[0], "all")
			seqs, err := parseRequestNumbers(args)
			if err != nil && !all {
				return exit(exitUsage, err)
			}
			return withDesks(cmd, true, func(cfg *config.Config, db *pg.DB) error {
				owner := agent.Owner{DB: db.Pool, Desk: cfg.Desks[0].Address, Via: "cli"}
				if all {
					open, err := owner.Requests(cmd.Context())
					if err != nil {
						return err
					}
					if len(open) == 0 {
						fmt.Fprintln(cmd.ErrOrStderr(), "Nothing waits for an answer.")
					}
					for _, r := range open {
						seqs = append(seqs, r.Seq)
					}
				}
				return answerRequests(cmd, owner, seqs, approved, note)
			})
		},
	}
	cmd.Flags().StringVar(&note, "note", "", "`text` to keep with the answer; it is never published")
	return cmd
}

// parseRequestNumbers takes them apart at spaces or commas, and gives each once.
func parseRequestNumbers(args []string) ([]uint64, error) {
	var seqs []uint64
	for _, arg := range args {
		for text := range strings.SplitSeq(strings.TrimSuffix(arg, ","), ",") {
			seq, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(text), "#"), 10, 63)
			if err != nil {
				return nil, fmt.Errorf("%q is not a record's number, as 'sealbook approvals list' shows it; give numbers, or only the word all", text)
			}
			seqs = append(seqs, seq)
		}
	}
	slices.Sort(seqs)
	return slices.Compact(seqs), nil
}

// answerRequests answers all that it can, since one request may expire while the owner types.
func answerRequests(cmd *cobra.Command, owner agent.Owner, seqs []uint64, approved bool, note string) error {
	said := "Rejected"
	if approved {
		said = "Approved"
	}
	var failed []error
	for _, seq := range seqs {
		if request, err := owner.Answer(cmd.Context(), seq, approved, note); err != nil {
			failed = append(failed, err)
		} else {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s.\n", said, base.PlainLine(request.Move))
		}
	}
	if len(failed) < len(seqs) {
		fmt.Fprintln(cmd.OutOrStdout(), "A running agent acts on answers within seconds; otherwise run 'sealbook agent once'.")
	}
	return errors.Join(failed...)
}
