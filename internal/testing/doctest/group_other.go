//go:build !unix

package doctest

import "os/exec"

func startGroup(cmd *exec.Cmd) (stop func(), err error) {
	return func() { _ = cmd.Process.Kill() }, cmd.Start()
}
