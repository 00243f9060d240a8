//go:build unix

package doctest

import (
	"os/exec"
	"syscall"
	"time"
)

// startGroup starts cmd in a process group of its own, so that stop reaches its children too.
func startGroup(cmd *exec.Cmd) (stop func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return func() {
		group := -cmd.Process.Pid
		_ = syscall.Kill(group, syscall.SIGTERM)
		for range 400 {
			if syscall.Kill(group, 0) != nil {
				return
			}
			time.Sleep(50 * time.Millisecond)
		}
		_ = syscall.Kill(group, syscall.SIGKILL)
	}, cmd.Start()
}
