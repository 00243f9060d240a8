package python_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v2"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/shared/evm"
)

func readYAML(t *testing.T, name string, into any) {
	if err := yaml.Unmarshal(read(t, filepath.Join(doctest.Root(t), name)), into); err != nil {
		t.Fatal(err)
	}
}

func TestTheWorkflowOutlivesItsRunners(t *testing.T) {
	t.Parallel()
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	readYAML(t, "examples/actions/sealbook.yml", &workflow)
	w := newWorld(t, evm.TestnetChainID)
	repository := w.shell(t)
	started := repository.Run(t, "sealbook init --own-agent --chain robinhood-testnet --name Rain")
	secrets := map[string]string{
		"DATABASE_URL": pgtest.New(t).URL, "SEALBOOK_RPC_URL": w.rpc, "OPENAI_API_KEY": "sk-0123456789abcdef",
		"OPERATOR_KEYSTORE":   string(read(t, filepath.Join(repository.Dir, "operator.keystore.json"))),
		"OPERATOR_PASSPHRASE": string(read(t, filepath.Join(repository.Dir, "operator.passphrase"))),
	}
	secret := regexp.MustCompile(`\$\{\{ secrets\.(\w+) \}\}`)
	// run is one run on a new runner, up to the first step that fails.
	run := func() (runner *doctest.Shell, output string) {
		runner = w.shell(t)
		copyFile(t, filepath.Join(repository.Dir, config.DefaultPath), runner.Dir)
		for _, step := range workflow.Jobs["record"].Steps {
			if step.Run == "" || strings.HasPrefix(step.Run, "go install") || strings.Contains(output, "the step failed") {
				continue
			}
			shell := *runner
			for name, value := range step.Env {
				shell.Env = append(shell.Env, name+"="+secrets[secret.FindStringSubmatch(value)[1]])
			}
			output += shell.Run(t, "(", step.Run, `) || echo "the step failed with $?"`)
		}
		return runner, output
	}

	if _, out := run(); !strings.Contains(out, "the step failed with 1") || !fundLine.MatchString(out) || !strings.Contains(out, "not sealed, 2 in all") {
		t.Fatalf("a run with no gas must fail, and say what to fund:\n%s", out)
	}
	desk := "public/data/" + keys.FirstContract(w.fund(t, started)).String()
	runner, out := run()
	if strings.Contains(out, "the step failed") {
		t.Fatal(out)
	}
	reports := runner.Run(t,
		"sealbook audit --deep --json --rpc $SEALBOOK_RPC_URL "+desk,
		"sealbook statement --json --rpc $SEALBOOK_RPC_URL "+desk+" || true",
		"cat "+desk+"/summary.json")
	for pattern, count := range map[string]int{`"sealedThrough": ?4`: 1, `"code": ?"recognised"`: 1, `"id": ?"testnet"`: 2, `"name":"Rain"`: 1} {
		if len(regexp.MustCompile(pattern).FindAllString(reports, -1)) < count {
			t.Errorf("want %d of %s in:\n%s", count, pattern, reports)
		}
	}

	secrets["DATABASE_URL"] = pgtest.New(t).URL
	if _, out := run(); !strings.Contains(out, "the step failed with 1") || !strings.Contains(out, "sealbook restore") || strings.Contains(out, "seq=") {
		t.Errorf("a run on another database must be refused:\n%s", out)
	}
	runner.Run(t, "export DATABASE_URL='"+secrets["DATABASE_URL"]+"'", "if sealbook doctor; then false; fi", "sealbook restore public", "sealbook doctor")
	if _, out := run(); strings.Contains(out, "the step failed") || !strings.Contains(out, "&seq=6") {
		t.Errorf("the history must go on once it is restored:\n%s", out)
	}
}

// No container runs here. The gateway stands in for Docker's DNS, as the agent's HTTP proxy.
func TestTheComposeFilesAgentReachesTheGatewayByName(t *testing.T) {
	t.Parallel()
	var compose struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
		}
	}
	readYAML(t, "compose.yaml", &compose)
	w := newWorld(t, evm.ArbitrumChainID)
	dotEnv := map[string]string{
		"SEALBOOK_GATEWAY_TOKEN": "0123456789abcdef0123", "SEALBOOK_UPSTREAM_KEY": "sk-0123456789abcdef",
		"BODIES": "answers", "UPSTREAM": w.model, "SEALBOOK_RPC_URL": w.rpc, "MODEL": "a-model",
	}
	interpolate := func(text string) string {
		return os.Expand(text, func(expression string) string { return dotEnv[strings.Split(expression, ":")[0]] })
	}
	service := func(name string, more ...string) (*doctest.Shell, string) {
		var env []string
		for variable, value := range compose.Services[name].Environment {
			env = append(env, variable+"="+interpolate(value))
		}
		return w.shell(t, append(env, more...)...), interpolate(strings.Join(compose.Services[name].Command, " "))
	}

	shell, command := service("gateway", "DATABASE_URL="+pgtest.New(t).URL)
	w.fund(t, shell.Run(t, "sealbook init --own-agent --chain arbitrum"))
	gateway := shell.Start(t, "exec sealbook "+strings.Replace(command, "0.0.0.0:8788", "127.0.0.1:0", 1))
	agent, command := service("agent", "http_proxy="+gateway.Line("gateway: "), "no_proxy=", "NO_PROXY=")
	if out := agent.Run(t, command); !strings.HasPrefix(out, "http://gateway:8788/decision.html") {
		t.Errorf("the agent printed %s", out)
	}
	gateway.Stop()
	shell.Run(t, "sealbook export --out public", `sealbook audit public --rpc $SEALBOOK_RPC_URL | grep "sealed through 2"`)
}
