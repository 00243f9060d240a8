package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/pg"
	"github.com/sealbook/sealbook/internal/plain"
	"github.com/sealbook/sealbook/shared/base"
)

func init() { register(approvalsCommand) }

func approvalsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "approvals", GroupID: groupAgent, Short: "Answer the moves that wait for the owner"}
	addDeskFlags(cmd)
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "Show the requests that can still be answered", Args: cobra.NoArgs, RunE: listApprovals},
		answerCommand(true, "approve SEQ", "Let a move go ahead, if the limits and the quote still allow it"),
		answerCommand(false, "reject SEQ", "Turn a move down"),
	)
	return cmd
}

func listApprovals(cmd *cobra.Command, _ []string) error {
	return withDesks(cmd, false, func(cfg *config.Config, db *pg.DB) error {
		now, none := base.Time(time.Now().UnixMilli()), true
		for _, d := range cfg.Desks {
			requests, err := agent.Owner{DB: db.Pool, Desk: d.Address}.Requests(cmd.Context())
			if err != nil {
				return fmt.Errorf("%s: %w", d.Name, err)
			}
			for _, r := range requests {
				none = false
				fmt.Fprintf(cmd.OutOrStdout(), "%d  %s: %s (%d min left)\n   %s\n",
					r.Seq, plain.Line(d.Name), plain.Line(r.Move), (r.Expires-now)/base.Minute, plain.Line(r.Why))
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
		Use: use, Short: short, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			seq, err := strconv.ParseUint(strings.TrimPrefix(args[0], "#"), 10, 63)
			if err != nil {
				return exit(exitUsage, fmt.Errorf("%q is not a record's number, as 'sealbook approvals list' shows it", args[0]))
			}
			return withDesks(cmd, true, func(cfg *config.Config, db *pg.DB) error {
				request, err := agent.Owner{DB: db.Pool, Desk: cfg.Desks[0].Address, Via: "cli"}.Answer(cmd.Context(), seq, approved, note)
				if err != nil {
					return err
				}
				said := "Rejected"
				if approved {
					said = "Approved"
				}
				fmt.Fprintf(cmd.OutOrStdout(), "%s: %s. A running agent takes it up within seconds; otherwise run 'sealbook agent once'.\n", said, plain.Line(request.Move))
				return nil
			})
		},
	}
	cmd.Flags().StringVar(&note, "note", "", "`text` to keep with the answer; it is never published")
	return cmd
}
