// Package child runs an agent's command with its clients pointed at a gateway.
package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/server/gateway"
)

// NotFound is the exit status for a command that cannot be started, as a shell gives it.
const NotFound = 127

// A Command is a program that has been found and not yet run.
type Command struct {
	args    []string
	gateway gateway.Options
	secrets []string
}

// New looks for the program. It will not get the environment variables that secrets names, but
// for the RPC and the gateway's token, since an agent may put all that it sees into a published prompt.
func New(args []string, o gateway.Options, secrets []string) (*Command, error) {
	if _, err := exec.LookPath(args[0]); err != nil {
		return nil, fmt.Errorf("the command cannot be run: %w", err)
	}
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(name string) bool { return name == config.EnvRPC || name == gateway.EnvToken })
	return &Command{args, o, secrets}, nil
}

// Run gives the command this process's streams, passes signals on to it, and waits for its exit status.
func (c *Command) Run(gatewayURL string) (status int, err error) {
	cmd := exec.Command(c.args[0], c.args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = c.environment(os.Environ(), gatewayURL)
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer close(signals)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return NotFound, fmt.Errorf("the command cannot be run: %w", err)
	}
	go func() {
		for received := range signals {
			// A terminal sends Ctrl-C to the command itself, and a second one often means "at once".
			if received != os.Interrupt || !term.IsTerminal(int(os.Stdin.Fd())) {
				_ = cmd.Process.Signal(received) // it may have ended
			}
		}
	}()
	if err := cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return 1, fmt.Errorf("waiting for the command: %w", err)
	}
	if ended, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && ended.Signaled() {
		return 128 + int(ended.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// environment points each provider's clients only at an upstream that is meant for them, so that no key goes to another.
// Of two values for one name, a command gets the later.
func (c *Command) environment(inherited []string, gatewayURL string) []string {
	env := slices.DeleteFunc(inherited, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.ContainsFunc(c.secrets, func(secret string) bool { return strings.EqualFold(secret, name) })
	})
	env = append(env, "SEALBOOK_URL="+gatewayURL)
	point := func(provider string, preferences ...func(gateway.Upstream) bool) {
		for _, suits := range preferences {
			if i := slices.IndexFunc(c.gateway.Upstreams, suits); i >= 0 {
				env = append(env, provider+"_BASE_URL="+gatewayURL+c.gateway.Upstreams[i].Prefix())
				if c.gateway.Token != "" {
					env = append(env, provider+"_API_KEY="+c.gateway.Token)
				}
				return
			}
		}
	}
	point("OPENAI", func(u gateway.Upstream) bool { return u.Name == "" && !isAnthropics(u) }, named("openai"))
	point("ANTHROPIC", named("anthropic"), isAnthropics)
	return env
}

func named(name string) func(gateway.Upstream) bool {
	return func(u gateway.Upstream) bool { return strings.EqualFold(u.Name, name) }
}

func isAnthropics(u gateway.Upstream) bool {
	return strings.EqualFold(u.URL.Hostname(), "api.anthropic.com")
}
