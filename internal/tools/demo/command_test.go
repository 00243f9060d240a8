//go:build unix

package demo_test

import (
	"bufio"
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/doctest"
)

func TestCtrlCLeavesNoProcess(t *testing.T) {
	t.Parallel()
	dir := doctest.TempDir(t)
	cmd := exec.CommandContext(t.Context(), doctest.Binary(t), "demo", "--dir", dir, "--listen", "127.0.0.1:0")
	var news bytes.Buffer
	cmd.Env, cmd.Stderr = append(os.Environ(), "DATABASE_URL=", "SEALBOOK_MODEL_URL=", "SEALBOOK_MODEL_NAME="), &news
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	lines, urls := bufio.NewScanner(out), map[string]string{}
	for urls["rpc"] == "" && lines.Scan() {
		name, url, _ := strings.Cut(lines.Text(), ": ")
		urls[name] = url
	}
	if urls["rpc"] == "" {
		t.Fatalf("it ended with %v:\n%s", cmd.Wait(), &news)
	}
	request := must[*http.Request](t)(http.NewRequestWithContext(t.Context(), http.MethodGet, urls["site"]+"data/index.json", nil))
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
		t.Errorf("the site: %v, %v", response, err)
	}
	pidFile := must[[]byte](t)(os.ReadFile(filepath.Join(dir, "demo-data", "postgres", "data", "postmaster.pid")))
	facts := strings.Split(string(pidFile), "\n")
	postgres := must[int](t)(strconv.Atoi(facts[0]))

	// A terminal sends it to the whole group.
	if err := syscall.Kill(-cmd.Process.Pid, syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil {
		t.Errorf("%v:\n%s", err, &news)
	}
	if syscall.Kill(postgres, 0) == nil || syscall.Kill(-cmd.Process.Pid, 0) == nil {
		t.Error("a process is left")
	}
}
