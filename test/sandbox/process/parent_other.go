//go:build !linux

package process

import "syscall"

// dieWithParent leaves the child in the parent's group, where Ctrl-C reaches it.
// Only Linux can tie a child's life to its parent's.
func dieWithParent() *syscall.SysProcAttr { return nil }
