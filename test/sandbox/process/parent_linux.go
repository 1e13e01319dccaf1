package process

import "syscall"

// dieWithParent has the kernel kill the child when the parent ends, however it ends.
// A group of its own keeps Ctrl-C from the child, so that the parent can stop things in order.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
