// Package doctest runs the manual's commands, and the sealbook binary, in tests.
//
// A guide marks the blocks that must run with ```sh, and the others with ```console.
package doctest

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience is there to end a hang.
const patience = 5 * time.Minute

// Blocks gives a guide's fenced blocks in one language, of which there must be
// some. The guide's path is from the checkout's top, as in "docs/check.md".
func Blocks(t testing.TB, guide, language string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(Root(t), guide))
	if err != nil {
		t.Fatal(err)
	}
	fence := regexp.MustCompile("(?ms)^( *)```" + regexp.QuoteMeta(language) + "\n(.*?)^ *```$")
	var blocks []string
	for _, match := range fence.FindAllStringSubmatch(string(text), -1) {
		indent, body := match[1], match[2]
		blocks = append(blocks, strings.ReplaceAll("\n"+body, "\n"+indent, "\n")[1:])
	}
	if blocks == nil {
		t.Fatalf("%s has no %s block", guide, language)
	}
	return blocks
}

// Shell runs scripts in bash, with sealbook on the PATH.
type Shell struct {
	// Dir is the working folder: a temporary one unless it is set.
	Dir string
	// Env holds NAME=value pairs to add to the environment.
	Env []string
	// Replace holds pairs of the guide's text and what to run in its place.
	// A script that still names a URL beyond loopback fails the test unrun.
	Replace []string
}

// Guide runs all of a guide's sh blocks as one script, and gives its output.
func (s *Shell) Guide(t testing.TB, guide string) string {
	t.Helper()
	return s.Run(t, Blocks(t, guide, "sh")...)
}

// Run runs blocks as one script, so that a variable or a `cd` carries over. It
// gives standard output and error together, and fails the test at the first
// command that fails. What the script left in the background ends with the test.
func (s *Shell) Run(t testing.TB, blocks ...string) string {
	t.Helper()
	p := s.Start(t, strings.Join(blocks, "\n"))
	select {
	case <-p.done:
	case <-time.After(patience):
		t.Fatalf("the script did not end:\n%s", p.Output())
	}
	if p.err != nil {
		t.Fatalf("%v:\n%s", p.err, p.Output())
	}
	return p.Output()
}

// Process is a script that is running.
type Process struct {
	t    testing.TB
	log  string
	done chan struct{}
	err  error
	// Stop sends SIGTERM to the script and its children, and waits for them.
	Stop func()
}

// Start starts a script that keeps running, such as a server, until the test ends.
func (s *Shell) Start(t testing.TB, script string) *Process {
	t.Helper()
	script = strings.NewReplacer(s.Replace...).Replace(script)
	if address := beyondLoopback(script); address != "" {
		t.Fatalf("the script names %s: replace it with a loopback address", address)
	}
	if s.Dir == "" {
		s.Dir = TempDir(t)
	}
	// A file, since a pipe would stay open for as long as any background job.
	log, err := os.CreateTemp(t.TempDir(), "output")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()

	cmd := exec.Command("bash", "-c", "set -euo pipefail; trap 'echo \"failed: $BASH_COMMAND\" >&2' ERR\n"+script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, log, log
	cmd.Env = append(cmd.Environ(), "PATH="+filepath.Dir(Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	cmd.Env = append(cmd.Env, s.Env...)
	stopGroup, err := startGroup(cmd)
	if err != nil {
		t.Fatal(err)
	}
	p := &Process{t: t, log: log.Name(), done: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		close(p.done)
	}()
	p.Stop = sync.OnceFunc(func() {
		stopGroup()
		<-p.done
	})
	t.Cleanup(p.Stop)
	return p
}

// Output is what the script has printed so far.
func (p *Process) Output() string {
	output, _ := os.ReadFile(p.log)
	return string(output)
}

// Line waits for a line that starts with prefix, such as "site: ", and gives the rest of it.
func (p *Process) Line(prefix string) string {
	p.t.Helper()
	line := regexp.MustCompile("(?m)^" + regexp.QuoteMeta(prefix) + "(.*)\n")
	deadline := time.After(patience)
	for ended := false; ; {
		if match := line.FindStringSubmatch(p.Output()); match != nil {
			return match[1]
		}
		if ended {
			p.t.Fatalf("no line starts with %q:\n%s", prefix, p.Output())
		}
		select {
		case <-p.done:
			ended = true
		case <-deadline:
			ended = true
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// TempDir is like t.TempDir, but other users may pass through it, as a private
// Postgres must when the tests run as root.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "sealbook")
	if err == nil {
		t.Cleanup(func() { os.RemoveAll(dir) })
		err = os.Chmod(dir, 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

var urls = regexp.MustCompile(`https?://[^\s/"'$)]+`)

func beyondLoopback(script string) string {
	for _, address := range urls.FindAllString(script, -1) {
		parsed, err := url.Parse(address)
		if err != nil || parsed.Hostname() != "127.0.0.1" && parsed.Hostname() != "localhost" {
			return address
		}
	}
	return ""
}
