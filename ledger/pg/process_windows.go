package pg

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// On Windows Postgres runs as whoever runs this program.
type account struct{}

func accountFor(...string) (account, error) { return account{}, nil }
func (account) own(string) error            { return nil }
func (account) runs(*exec.Cmd)              {}

func (account) reach(_ *exec.Cmd, folder string) (path string, done func(), err error) {
	return folder, func() {}, nil
}

// detach keeps a console's Ctrl-C from the keeper, which other commands may need.
func detach(cmd *exec.Cmd) {
	const createNoWindow = 0x08000000
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP | createNoWindow}
}

// shutDown asks for Postgres's fast, clean shutdown.
func shutDown(bin binaries, server *os.Process) error {
	return bin.command(context.Background(), account{}, "pg_ctl", "kill", "INT", strconv.Itoa(server.Pid)).Run()
}
