//go:build unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
)

func TestOneCtrlCEndsAWaitForInput(t *testing.T) {
	t.Parallel()
	var said bytes.Buffer
	cmd := exec.CommandContext(t.Context(), doctest.Binary(t), "canon", "-")
	cmd.Stderr = &said
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		// More than a pipe holds, so the write ends only once the command is reading.
		_, err = input.Write(bytes.Repeat([]byte(" "), 512<<10))
	}
	if err == nil {
		err = cmd.Process.Signal(os.Interrupt)
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err == nil || !strings.Contains(said.String(), "interrupted") {
		t.Errorf("%v: %s", err, &said)
	}
}

func TestNohupKeepsTheAgentAndCtrlCSaysThatItIsStopping(t *testing.T) {
	t.Parallel()
	shell := doctest.Shell{Dir: t.TempDir(), Env: []string{"SEALBOOK_RPC_URL=" + devnettest.StartRobinhood(t).URL, "DATABASE_URL=" + pgtest.New(t).URL}}
	shell.Run(t, "sealbook init")
	agent := exec.CommandContext(t.Context(), "nohup", doctest.Binary(t), "agent", "run", "--listen", "127.0.0.1:0")
	agent.Dir, agent.Env, agent.Stdout = shell.Dir, append(agent.Environ(), shell.Env...), io.Discard
	log, err := agent.StderrPipe()
	if err == nil {
		err = agent.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	// A record comes after the hang-up only if the agent has ignored it.
	steps, all := []struct {
		after  string
		signal os.Signal
	}{{"msg=running", syscall.SIGHUP}, {"msg=record", os.Interrupt}, {"msg=stopping", nil}}, ""
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if all += lines.Text() + "\n"; len(steps) > 0 && strings.Contains(lines.Text(), steps[0].after) {
			if steps[0].signal != nil {
				_ = agent.Process.Signal(steps[0].signal)
			}
			steps = steps[1:]
		}
	}
	if err := agent.Wait(); err != nil || len(steps) > 0 {
		t.Errorf("%v, with %v still to come in\n%s", err, steps, all)
	}
}

// Ctrl-C reaches every program of a pipeline, so `| tee` is gone before the agent says that it is stopping.
func TestAnOrderlyStopOutlivesTheReaderOfTheLog(t *testing.T) {
	t.Parallel()
	shell := doctest.Shell{Dir: t.TempDir(), Env: []string{"SEALBOOK_RPC_URL=" + devnettest.StartRobinhood(t).URL, "DATABASE_URL=" + pgtest.New(t).URL}}
	shell.Run(t, "sealbook init")
	agent := exec.CommandContext(t.Context(), doctest.Binary(t), "agent", "run", "--listen", "127.0.0.1:0")
	agent.Dir, agent.Env = shell.Dir, append(agent.Environ(), shell.Env...)
	log, err := agent.StderrPipe()
	if err == nil {
		err = agent.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(log); lines.Scan() && !strings.Contains(lines.Text(), "msg=record"); {
	}
	if err := errors.Join(log.Close(), agent.Process.Signal(os.Interrupt), agent.Wait()); err != nil {
		t.Error(err)
	}
}
