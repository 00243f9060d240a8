package pg

import "syscall"

// endWithParent stops the server even when its keeper is killed.
func endWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGINT }
