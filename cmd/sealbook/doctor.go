package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/tools/doctor"
	"github.com/sealbook/sealbook/server/gateway"
)

func init() { register(doctorCommand) }

func doctorCommand() *cobra.Command {
	var name string
	var sealEvery time.Duration
	cmd := &cobra.Command{
		Use:     "doctor",
		GroupID: groupAgent,
		Short:   "Check all that the agent depends on, and say how to mend it",
		Long: `Checks the RPC, the pools and feeds, the database, the model, the operator's key and gas, and
the Desk. It sends no transaction, and asks each model one small question. It exits 1 if a
check fails; a warning is something that the agent can run with.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if sealEvery <= 0 {
				return exit(exitUsage, errors.New("--seal-every must be more than zero"))
			}
			cfg, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			if test, _ := cmd.Flags().GetBool("notify"); test {
				return sendTestNotice(cmd, cfg)
			}
			d := doctor.Doctor{Config: cfg, Desks: cfg.Desks, Out: cmd.OutOrStdout(), SealEvery: sealEvery}
			if name != "" {
				one, err := cfg.Desk(name)
				if err != nil {
					return exit(exitUsage, err)
				}
				d.Desks = []config.Desk{*one}
			}
			if d.Database, err = dbOptions(cmd); err != nil {
				return err
			}
			return d.Run(cmd.Context())
		},
	}
	addDBFlags(cmd)
	cmd.Flags().StringVar(&name, "desk", "", "check only the desk with this `name` or address")
	cmd.Flags().DurationVar(&sealEvery, "seal-every", gateway.DefaultSealEvery, "give the cost of sealing your own agent's records at this interval")
	cmd.Flags().Bool("notify", false, "only send a test notice, to the webhook and to Telegram")
	return cmd
}
