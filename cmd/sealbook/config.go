package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/shared/base"
)

// addConfigFlag gives a command, and those under it, the flag that loadConfig reads.
func addConfigFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().String("config", "", "the config `file` (default $"+config.EnvPath+", or "+config.DefaultPath+")")
}

func configPath(cmd *cobra.Command) string {
	flag, _ := cmd.Flags().GetString("config")
	return cmp.Or(flag, os.Getenv(config.EnvPath), config.DefaultPath)
}

// loadConfig's error is fs.ErrNotExist when there is no file.
func loadConfig(cmd *cobra.Command) (*config.Config, error) {
	cfg, err := config.Load(configPath(cmd))
	if err != nil {
		return nil, exit(exitUsage, err)
	}
	return cfg, nil
}

// publishSettings brings the pages up to date with the config, if there is one.
// Its failure is only a warning, since a command that reads may have a role that cannot write.
func publishSettings(cmd *cobra.Command, db *pg.DB) {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return
	}
	if err := deskstate.PublishSettings(cmd.Context(), ledger.New(db.Pool), cfg); err != nil {
		cmd.PrintErrln("warning:", base.PlainLine(err.Error()))
	}
}
