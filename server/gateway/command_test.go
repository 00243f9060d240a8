package gateway_test

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// An owner runs the sealbook command on one desk, with no config, and with no secrets but those in env.
type owner struct {
	book
	chainID uint64
	rpc     string
	env     []string
}

func newOwner(t *testing.T) *owner {
	return &owner{book: newBook(t), chainID: ledgertest.ChainID, rpc: "http://127.0.0.1:1"}
}

// newSealingOwner has a Desk that only seals, and its operator's key.
func newSealingOwner(t *testing.T) *owner {
	o, chain := newOwner(t), devnettest.Start(t, devnet.Options{})
	chain.FollowWallClock()
	o.desk = chain.DeployDesk(contracts.Setup{Owner: devnet.AddressOf(devnet.Key("owner")), Operator: devnet.AddressOf(devnet.Key("operator"))})
	o.chainID, o.rpc, o.env = chain.ID, chain.URL, []string{"SEALBOOK_OPERATOR_KEY=" + devnettest.KeyText("operator")}
	return o
}

func (o *owner) command(args ...string) *exec.Cmd {
	cmd := exec.Command(doctest.Binary(o.t), args...)
	cmd.Dir, cmd.Env = o.t.TempDir(), os.Environ()
	for _, name := range config.SecretVariables(nil) {
		cmd.Env = append(cmd.Env, name+"=")
	}
	cmd.Env = append(append(cmd.Env, "DATABASE_URL="+o.db.URL, config.EnvRPC+"="+o.rpc), o.env...)
	return cmd
}

// run gives a command's output, and fails the test unless it exits with this code.
func (o *owner) run(code int, args ...string) string {
	o.t.Helper()
	cmd := o.command(args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		o.t.Fatalf("sealbook %v: %v\n%s", args, cmd.ProcessState, out)
	}
	return string(out)
}

// onTerminal gives the output of a command whose input is a terminal, on which this is typed.
func (o *owner) onTerminal(typed string, args ...string) string {
	const script = `import os, subprocess, sys
keys, terminal = os.openpty()
os.write(keys, sys.argv[1].encode())
subprocess.run(sys.argv[2:], stdin=terminal)`
	sealbook := o.command(args...)
	cmd := exec.Command("python3", append([]string{"-c", script, typed}, sealbook.Args...)...)
	cmd.Dir, cmd.Env = sealbook.Dir, sealbook.Env
	return string(must(cmd.CombinedOutput()))
}

func (o *owner) gatewayArgs(upstream string, more ...string) []string {
	return append([]string{"gateway", "--upstream", upstream, "--desk", o.desk.String(), "--chain-id", fmt.Sprint(o.chainID), "--listen", "127.0.0.1:0"}, more...)
}

// A process is a running "sealbook gateway".
type process struct {
	*exec.Cmd
	url, site string
	log       lockedBuffer
}

func (o *owner) gateway(upstream string, more ...string) *process {
	o.t.Helper()
	p := &process{Cmd: o.command(o.gatewayArgs(upstream, more...)...)}
	p.Stderr = &p.log
	out := bufio.NewReader(must(p.StdoutPipe()))
	if err := p.Start(); err != nil {
		o.t.Fatal(err)
	}
	o.t.Cleanup(p.kill)
	if _, err := fmt.Fscanf(out, "gateway: %s\nsite: %s\n", &p.url, &p.site); err != nil || strings.Count(p.url, "/") != 2 {
		p.kill()
		o.t.Fatalf("%v, %s:\n%s", err, p.url, &p.log)
	}
	return p
}

func (p *process) kill() {
	p.Process.Kill()
	p.Wait()
}

func (o *owner) awaitSeal(seq int64) {
	o.t.Helper()
	eventually(o.t, "the records are sealed", func() bool { return must(o.ledger().SealedThrough(o.t.Context(), o.desk)) == seq })
}

func (o *owner) audit(location string) canon.Value {
	o.t.Helper()
	cmd := o.command("audit", location+"data/"+o.desk.String(), "--deep", "--json", "--rpc", o.rpc)
	out, err := cmd.Output()
	if err != nil {
		o.t.Fatalf("the audit is not verified: %v\n%s", err, out)
	}
	return must(canon.Parse(out))
}

func number(v canon.Value, member string) int64 {
	n, _ := v.Get(member).Int()
	return n
}

func TestSealNowRevealLater(t *testing.T) {
	t.Parallel()
	const planted = "PLANTED-7f3a"
	model := httptest.NewServer(answer(200, "application/json", `{"model":"`+planted+`"}`))
	defer model.Close()
	o := newSealingOwner(t)
	desk := o.desk.String()
	p := o.gateway(model.URL, "--bodies", "private", "--seal-every", "1h")
	question := `{"model":"` + planted + `","messages":[{"role":"user","content":"` + planted + `"}]}`
	do(request(p.url+chat, question, "X-Note", planted))
	do(request(p.url+"/v1/models/"+planted+":generateContent?q="+planted, question))
	do(request(p.url+"/entries", `{"title":"A forecast","key":"`+planted+`","data":"`+planted+`"}`))
	// It seals what it leaves.
	if err := errors.Join(p.Process.Signal(os.Interrupt), p.Wait()); err != nil || must(o.ledger().SealedThrough(t.Context(), o.desk)) != 3 {
		t.Fatalf("%v\n%s", err, &p.log)
	}
	log := p.log.String()

	// Everything goes on from a backup.
	saved := filepath.Join(t.TempDir(), "backup")
	o.run(0, "backup", saved)
	o.db = newBook(t).db
	o.run(0, "restore", saved)
	p = o.gateway(model.URL, "--bodies", "private")
	out := t.TempDir()
	// leaks gives the exported files, and their live twins, that hold a text.
	leaks := func(text string) (found []string) {
		o.run(0, "export", "--out", out)
		fs.WalkDir(os.DirFS(out), ".", func(path string, entry fs.DirEntry, _ error) error {
			if !entry.IsDir() && !strings.HasPrefix(path, "verifier/") && strings.Contains(path+string(must(os.ReadFile(filepath.Join(out, path))))+get(p.site+path).body, text) {
				found = append(found, path)
			}
			return nil
		})
		return found
	}
	unsalted := base.SHA256([]byte(question))
	if found := append(leaks(planted), leaks(unsalted.Digits())...); found != nil || strings.Contains(log+get(p.site+"metrics").body, planted) {
		t.Errorf("the private text or its hash is in %v, the metrics or the log:\n%s", found, log)
	}
	for _, hash := range []base.Hash{unsalted, o.record(1).Files()[0].SHA256} {
		if got := get(p.site + "data/" + desk + "/" + archive.BodyPath(hash)); got.status != 404 {
			t.Errorf("%+v", got)
		}
	}
	if report := o.audit(p.site); number(report, "withheld") != 5 {
		t.Errorf("%s", report.Bytes())
	}

	for _, args := range [][]string{{}, {"0"}, {"3-1"}, {"1", "--older-than", "1d"}, {"--older-than", "soon"}, {"--older-than", "-1h"}} {
		o.run(2, append([]string{"reveal", "--desk", desk}, args...)...)
	}
	o.run(1, "reveal", "--desk", desk, "1", "4")
	if said := o.onTerminal("n\n", "reveal", "--desk", desk, "3"); !strings.Contains(said, "Publish? [y/N] sealbook: nothing was revealed") {
		t.Errorf("on a terminal: %s", said)
	}
	if said := o.run(0, "reveal", "--desk", desk, "--older-than", "1d"); !strings.Contains(said, "None") || leaks(planted) != nil {
		t.Errorf("nothing is a day old: %s", said)
	}
	data := base.SHA256([]byte(`"` + planted + `"`))
	if said, found := o.run(0, "reveal", "--desk", desk, "3"), leaks(planted); !strings.HasSuffix(said, planted+"\"\n3\n") || len(found) != 1 || !strings.HasSuffix(found[0], data.Digits()) {
		t.Errorf("it said %q, and the text is in %v", said, found)
	}
	if content, _ := archive.SaltedContent([]byte(get(p.site + "data/" + desk + "/" + archive.BodyPath(o.record(3).Files()[0].SHA256)).body)); content != data {
		t.Errorf("the salt file leads to %s", content)
	}
	if o.run(0, "reveal", "--desk", desk, "1", "--file", "response"); leaks(unsalted.Digits()) != nil || number(o.audit(p.site), "withheld") != 3 {
		t.Error("one file of a record was not revealed alone")
	}
	if said := o.run(0, "reveal", "--desk", desk, "--older-than", "0s"); !strings.HasSuffix(said, "\n1\n2\n") || leaks(unsalted.Digits()) == nil {
		t.Errorf("it said %q", said)
	}
	if report := o.audit(filepath.ToSlash(out) + "/"); number(report, "withheld") != 0 {
		t.Errorf("%s", report.Bytes())
	}
}

func TestWhatTheCommandRefuses(t *testing.T) {
	t.Parallel()
	o, upstream := newOwner(t), "http://127.0.0.1:1/v1"
	for cause, args := range map[string][]string{
		"choose --bodies": o.gatewayArgs(upstream),
		"base URL":        o.gatewayArgs("localhost:1", "--bodies", "public"),
		"no user":         o.gatewayArgs("http://me:"+upstreamKey+"@127.0.0.1:1", "--bodies", "public"),
		"only one":        o.gatewayArgs(upstream, "--bodies", "public", "--upstream", upstream),
		"two upstreams":   o.gatewayArgs("a-b="+upstream, "--bodies", "public", "--upstream", "A_B="+upstream),
		"own address":     o.gatewayArgs(upstream, "--bodies", "public", "--listen", "127.0.0.1:1"),
		"--seal-every":    o.gatewayArgs(upstream, "--bodies", "public", "--seal-every", "0s"),
		gateway.EnvToken:  o.gatewayArgs(upstream, "--bodies", "public", "--listen", ":0"),
	} {
		if said := o.run(2, args...); !strings.Contains(said, cause) || strings.Contains(said, upstreamKey) {
			t.Errorf("%v: %s", args, said)
		}
	}

	published := must(zip.OpenReader("../../internal/testing/frozen/testdata/release-1/published.zip"))
	defer published.Close()
	line, _, _ := bytes.Cut(must(fs.ReadFile(published, must(fs.Glob(published, "data/*/records/0.jsonl"))[0])), []byte("\n"))
	ours := must(record.Parse(line))
	o.desk, o.chainID = ours.Desk, uint64(ours.ChainID)
	must(o.ledger().Append(t.Context(), o.chainID, o.desk, ledger.Entry{Record: line}))
	if said := o.run(1, o.gatewayArgs(upstream, "--bodies", "public")...); !strings.Contains(said, "own agent") {
		t.Error(said)
	}
}

func TestItRecordsWithNoDeskAndNoRPC(t *testing.T) {
	t.Parallel()
	o := newOwner(t)
	dir := t.TempDir()
	o.env = []string{config.EnvPath + "=" + filepath.Join(dir, config.DefaultPath)}
	o.run(0, "init", "--own-agent")
	cfg := must(config.Load(filepath.Join(dir, config.DefaultPath)))
	o.desk, o.chainID = cfg.Desks[0].Address, cfg.Chain.ID
	p := o.gateway("http://127.0.0.1:1", "--bodies", "public")
	got := do(request(p.url+"/entries", `{"title":"Hello"}`))
	p.kill()
	if desk := must(o.ledger().Desk(t.Context(), o.desk)); got.status != http.StatusOK || desk.Records != 1 || desk.Name != "main" {
		t.Errorf("%+v\n%s", got, &p.log)
	}
}
