package warehouse

import "golang.org/x/sys/unix"

// The fcntl commands for locks that belong to an open file rather than to a process.
const (
	setLock     = unix.F_OFD_SETLK
	setLockWait = unix.F_OFD_SETLKW
)
