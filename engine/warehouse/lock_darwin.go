package warehouse

// F_OFD_SETLK and F_OFD_SETLKW of sys/fcntl.h, which x/sys does not name on macOS.
const (
	setLock     = 90
	setLockWait = 91
)
