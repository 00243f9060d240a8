package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/signer"
	"github.com/sealbook/sealbook/shared/base"
)

func init() { register(providerKeyCommand) }

func providerKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "provider-key URL --model NAME",
		Short: "Ask a provider which keys sign a model's answers",
		Long: `Ask the provider at URL which keys sign a model's answers, and print them as flags
for verify and audit.

Take URL from the provider's own documents, never from the agent's operator: whoever
runs that host chooses the keys. No enclave's quote is checked.`,
		Example: "  sealbook provider-key https://cloud-api.near.ai/v1 --model Qwen/Qwen3.5-122B-A10B",
		GroupID: groupCheck,
		Args:    cobra.ExactArgs(1),
	}
	model := cmd.Flags().String("model", "", "the model's `name`, as a record gives it")
	keyEnv := cmd.Flags().String("key-env", "", "send the API key in this environment `variable`, if the provider asks for one")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *model == "" {
			return exit(exitUsage, errors.New("--model is missing: give the model's name"))
		}
		provider := signer.Provider{URL: args[0], Key: strings.TrimSpace(os.Getenv(*keyEnv))}
		keys, err := provider.Keys(cmd.Context(), *model)
		if err != nil {
			return err
		}
		show := func(whose string, key base.Hash) {
			cmd.PrintErrf("The key of %s:\n", base.PlainLine(whose))
			fmt.Fprintln(cmd.OutOrStdout(), "--trust-key", key.Digits())
		}
		for _, key := range keys.Model {
			show(*model, key)
		}
		if !keys.Gateway.IsZero() {
			show("the provider's gateway", keys.Gateway)
		}
		return nil
	}
	return cmd
}
