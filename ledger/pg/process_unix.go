//go:build unix

package pg

import (
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// An account is the user that runs Postgres for root, whom Postgres refuses.
// The zero account is whoever runs this program.
type account struct{ as *syscall.Credential }

// accountFor picks, for root, the first owner of the folders who is not root,
// or else a system user.
func accountFor(folders ...string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	for _, folder := range folders {
		if uid, gid := owner(folder); uid != 0 {
			return account{&syscall.Credential{Uid: uid, Gid: gid}}, nil
		}
	}
	found, err := user.Lookup("postgres")
	if err != nil {
		if found, err = user.Lookup("nobody"); err != nil {
			return account{}, err
		}
	}
	uid, _ := strconv.ParseInt(found.Uid, 10, 64)
	gid, _ := strconv.ParseInt(found.Gid, 10, 64)
	return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
}

func owner(name string) (uid, gid uint32) {
	if info, err := os.Stat(name); err == nil {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			return stat.Uid, stat.Gid
		}
	}
	return 0, 0
}

// own hands a folder of root's, new or copied, to the account, and closes it to
// everyone else, as Postgres demands.
func (a account) own(folder string) error {
	if uid, _ := owner(folder); a.as != nil && uid == 0 {
		err := filepath.WalkDir(folder, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || name == folder {
				return err
			}
			return os.Lchown(name, int(a.as.Uid), int(a.as.Gid))
		})
		if err != nil {
			return err
		}
		// Last, so that an interrupted walk is taken up again.
		if err := os.Lchown(folder, int(a.as.Uid), int(a.as.Gid)); err != nil {
			return err
		}
	}
	return os.Chmod(folder, 0o700)
}

func (a account) runs(cmd *exec.Cmd) {
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.as}
	endWithParent(cmd.SysProcAttr)
}

// reach gives the path by which cmd finds a folder. The account may be unable
// to pass through the folders above it, such as root's home, so on Linux it is
// handed the folder open. Call done when cmd has ended.
func (a account) reach(cmd *exec.Cmd, folder string) (path string, done func(), err error) {
	if a.as == nil || runtime.GOOS != "linux" {
		return folder, func() {}, nil
	}
	open, err := os.Open(folder)
	if err != nil {
		return "", nil, err
	}
	cmd.ExtraFiles = []*os.File{open}
	return "/proc/self/fd/3", func() { _ = open.Close() }, nil
}

// detach keeps a terminal's Ctrl-C from the keeper, which other commands may need.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// shutDown asks for Postgres's fast, clean shutdown.
func shutDown(_ binaries, server *os.Process) error { return server.Signal(os.Interrupt) }
