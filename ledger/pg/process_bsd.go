//go:build unix && !linux

package pg

import "syscall"

// endWithParent has no counterpart here: a killed keeper leaves its server running.
func endWithParent(*syscall.SysProcAttr) {}
