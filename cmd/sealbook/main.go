// Command sealbook runs a trading agent whose decisions anyone can check, and checks them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// Exit codes. A checking command gives its verdict's; exitFailed is also what
// any other command gives when it could not do its work.
const (
	exitFailed       = 1
	exitUsage        = 2
	exitUnsealed     = 3
	exitInconclusive = 4
)

// Headings of the help page, for a command's GroupID.
const (
	groupCheck   = "check"
	groupAgent   = "agent"
	groupLedger  = "ledger"
	groupPublish = "publish"
)

var commands []func() *cobra.Command

func register(makers ...func() *cobra.Command) { commands = append(commands, makers...) }

type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return fmt.Sprint(e.err) }
func (e *exitError) Unwrap() error { return e.err }

// exit ends a command with a code. A nil err prints nothing, for a command
// that has given its result already.
func exit(code int, err error) error { return &exitError{code, err} }

func main() {
	pg.RunKeeperIfAsked()
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	defer stop()
	// A second Ctrl-C ends the process at once.
	context.AfterFunc(ctx, stop)

	root := rootCommand()
	root.SetIn(interruptible{ctx, os.Stdin})
	cmd, err := root.ExecuteContextC(evm.OnWaiting(ctx, tellOfWaits(os.Stderr)))
	if err == nil {
		return 0
	}
	var ended *exitError
	if !errors.As(err, &ended) {
		// Only cobra's own complaints arrive without a code.
		ended = &exitError{exitUsage, fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())}
	}
	if ended.err != nil {
		fmt.Fprintln(os.Stderr, "sealbook:", base.PlainText(err.Error()))
	}
	return ended.code
}

// stopSignals leaves SIGHUP out under nohup, since to catch a signal is to stop ignoring it.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// outliveReaders keeps a closed pipe from ending a command in the middle of its work.
// `| head` closes one, and so does `| tee` at the Ctrl-C that asks for an orderly stop.
func outliveReaders() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "sealbook",
		Short:         "A trading agent whose every decision a stranger can check",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddGroup(
		&cobra.Group{ID: groupCheck, Title: "Check:"},
		&cobra.Group{ID: groupAgent, Title: "Run an agent:"},
		&cobra.Group{ID: groupLedger, Title: "Keep the ledger:"},
		&cobra.Group{ID: groupPublish, Title: "Publish:"},
	)
	for _, command := range commands {
		root.AddCommand(command())
	}
	giveExitCodes(root)
	return root
}

// giveExitCodes keeps a command's own errors, and a mistyped subcommand, from
// passing for something else.
func giveExitCodes(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		giveExitCodes(sub)
	}
	work := cmd.RunE
	if work == nil {
		if cmd.HasParent() {
			cmd.Args = cobra.NoArgs
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
		return
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := work(cmd, args)
		if ended := (*exitError)(nil); err == nil || errors.As(err, &ended) {
			return err
		}
		return exit(exitFailed, err)
	}
}
