package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sealbook/sealbook/cmd/sealbook/printout"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/statement"
	"github.com/sealbook/sealbook/shared/verify"
)

func init() { register(verifyCommand, auditCommand, proofCommand) }

const verdictsHelp = `Exit codes: 0 verified, 1 failed, 2 bad usage or unreadable input, 3 unsealed, 4 inconclusive.`

var verdictExits = map[verify.Verdict]int{verify.Failed: exitFailed, verify.Unsealed: exitUnsealed, verify.Inconclusive: exitInconclusive}

// checkFlags are those that verify and audit share.
type checkFlags struct {
	verify.Options
	json bool
}

func addCheckFlags(cmd *cobra.Command) *checkFlags {
	f := &checkFlags{Options: verify.Options{Transport: transport.Native{}, Files: transport.Native{}}}
	cmd.Flags().StringArrayVar(&f.RPC, "rpc", nil, "ask the RPC at this `URL` in place of the built-in one; repeat it to require that several agree")
	cmd.Flags().StringVar(&f.Desk, "desk", "", "fail unless the records are those of the desk at this `address`")
	cmd.Flags().StringArrayVar(&f.TrustKeys, "trust-key", nil, "count answers that were signed with this provider's key, in `hex`; 'sealbook provider-key' finds it")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the report as JSON")
	return f
}

func (f *checkFlags) print(cmd *cobra.Command, verdict verify.Verdict, json []byte, forPerson func(io.Writer) error) (err error) {
	if f.json {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", json)
	} else {
		err = forPerson(cmd.OutOrStdout())
	}
	if verdict != verify.Verified {
		return exit(verdictExits[verdict], err)
	}
	return noVerdict(err)
}

// noVerdict keeps an interruption or a full disk from passing for "failed".
func noVerdict(err error) error {
	if errors.As(err, new(*verify.InputError)) || errors.As(err, new(*statement.InputError)) {
		return exit(exitUsage, err)
	} else if err != nil {
		return exit(exitInconclusive, err)
	}
	return nil
}

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify TARGET",
		Short: "Check one decision against the chain",
		Long: `Check one decision against the chain.

TARGET is a proof file, a bare record (with --tx or --site), a snapshot named <sha256>.json,
the URL of any of these or of a decision page, or - for standard input.

` + verdictsHelp,
		Example: `  sealbook verify 'https://agent.example/decision.html?desk=0x…&seq=22'
  sealbook verify proof.json --rpc https://rpc.example`,
		GroupID: groupCheck,
		Args:    cobra.ExactArgs(1),
	}
	f := addCheckFlags(cmd)
	cmd.Flags().StringVar(&f.Tx, "tx", "", "the `hash` of the transaction that seals the record")
	cmd.Flags().StringVar(&f.Site, "site", "", "the `URL` or folder of the site that publishes the record, where its seal and its files, or a snapshot's record, are looked up")
	cmd.Flags().StringVar(&f.Finality, "finality", "", "require that the seal's block has reached this `level`: safe or finalized")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		target, location := args[0], ""
		var report *verify.Report
		var err error
		if info, missing := os.Stat(target); missing != nil && target != "-" {
			location, err = locate(target)
		} else if missing == nil && info.IsDir() {
			err = exit(exitUsage, fmt.Errorf("%s is a folder, and verify checks one decision. To check a whole history, give the folder to 'sealbook audit'", target))
		}
		if err == nil && f.Site != "" {
			f.Site, err = locate(f.Site)
		}
		if err != nil {
			return err
		}
		if archive.IsURL(location) {
			report, err = verify.CheckAt(cmd.Context(), location, f.Options)
		} else {
			data, readErr := readInput(cmd, target)
			if readErr != nil {
				return readErr
			}
			f.Name = target
			if report, err = verify.Check(cmd.Context(), data, f.Options); err != nil {
				err = fmt.Errorf("%s: %w", inputName(target), err)
			}
		}
		if err != nil {
			return noVerdict(err)
		}
		return f.print(cmd, report.Verdict, report.JSON(), func(w io.Writer) error { return printout.Check(w, report) })
	}
	return cmd
}

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit TARGET",
		Short: "Check a desk's whole history against the chain",
		Long: `Check a desk's whole history against the chain: that no record is changed, missing
or doubled, that each file is the one that its record names, and that every trade has its record.

TARGET is the URL of the agent's page, or the URL or folder of a site or of its
data/<desk>. On a site with several desks, --desk picks one.

` + verdictsHelp,
		Example: `  sealbook audit 'https://agent.example/agent.html?desk=0x…' --deep --sample 500`,
		GroupID: groupCheck,
		Args:    cobra.ExactArgs(1),
	}
	f := addCheckFlags(cmd)
	cmd.Flags().BoolVar(&f.RecordsOnly, "records-only", false, "be quick, and read none of the prompts, answers, snapshots and mandates that the records name")
	cmd.Flags().BoolVar(&f.Deep, "deep", false, "also run the rules again on every record, and check its dates, prices and balances")
	cmd.Flags().IntVar(&f.Sample, "sample", 0, "a deep audit that reads blocks, pool prices and old state only for every trade and `N` records drawn at random")
	cmd.Flags().StringVar(&f.Expect, "expect", "", "fail unless a record has this `fingerprint`, kept from an earlier audit")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		location, err := locate(args[0])
		switch {
		case err != nil:
			return err
		case cmd.Flags().Changed("sample") && f.Sample < 1:
			return exit(exitUsage, errors.New("--sample: want a number of records, from 1"))
		case cmd.Flags().Changed("expect") && f.Expect == "":
			return exit(exitUsage, errors.New("--expect: the fingerprint is empty"))
		}
		f.Parallel, f.Random = max(runtime.GOMAXPROCS(0), 4), rand.Reader
		erase := showProgress(cmd, &f.Options)
		report, err := verify.Audit(cmd.Context(), location, f.Options)
		if erase(); err != nil {
			return noVerdict(err)
		}
		return f.print(cmd, report.Verdict, report.JSON(), func(w io.Writer) error { return printout.Audit(w, report) })
	}
	return cmd
}

// showProgress keeps one line of a terminal up to date, until it is erased.
func showProgress(cmd *cobra.Command, o *verify.Options) (erase func()) {
	terminal, ok := cmd.ErrOrStderr().(*os.File)
	if !ok || !term.IsTerminal(int(terminal.Fd())) {
		return func() {}
	}
	shown := time.Now()
	o.OnProgress = func(p verify.Progress) {
		if time.Since(shown) > time.Second/10 {
			shown = time.Now()
			cmd.PrintErrf("\r%-40s", fmt.Sprintf("%s: %d of %d", p.Phase, p.Done, p.Total))
		}
	}
	return func() { cmd.PrintErrf("\r%40s\r", "") }
}

func proofCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "proof URL",
		Short: "Save a decision's proof file, which stays checkable after the site is gone",
		Long: `Save the proof of the decision whose page is at URL: its record, the records up to
its seal, and its public files. Check it at any time with "sealbook verify".`,
		Example: `  sealbook proof 'https://agent.example/decision.html?desk=0x…&seq=22' --out proof.json`,
		GroupID: groupCheck,
		Args:    cobra.ExactArgs(1),
	}
	out := cmd.Flags().String("out", "", "write to this `file` in place of standard output")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		page, err := locate(args[0])
		if err != nil {
			return err
		}
		file, err := verify.Proof(cmd.Context(), page, verify.Options{Files: transport.Native{}})
		if err != nil {
			return noVerdict(err)
		}
		if proof, err := archive.ParseProof(file); err == nil && proof.Seal == nil {
			cmd.PrintErrln("sealbook: this proof has no seal yet, so it ties nothing to the chain. Save it again after the next seal.")
		}
		if *out != "" {
			return os.WriteFile(*out, file, 0o666) //nolint:gosec // a proof is public
		}
		_, err = cmd.OutOrStdout().Write(file)
		return err
	}
	return cmd
}
