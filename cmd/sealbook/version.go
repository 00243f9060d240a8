package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/tools/release"
)

func init() { register(versionCommand) }

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the SHA-256 of the verifier that the site runs",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			info, err := release.Read()
			if err != nil {
				return err
			}
			_, sum, err := release.Module()
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "sealbook %s (%s, %s/%s)\nwasm sha256: %s\nwasm built with: %s\n",
				info.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH, sum.Digits(), info.Go)
			return err
		},
	}
}
