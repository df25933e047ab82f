package vfs

import (
	"fmt"
	"io/fs"
	"os/user"
	"regexp"
	"strconv"
)

// UserID finds one of this machine's users, who are the only ones that can own a mounted file.
func UserID(name string) (int, error) {
	found, err := user.Lookup(name)
	if err != nil {
		return 0, fmt.Errorf("this machine has no user %q; create it, since mounted files have local owners", name)
	}
	return strconv.Atoi(found.Uid)
}

// GroupID is UserID for a group.
func GroupID(name string) (int, error) {
	found, err := user.LookupGroup(name)
	if err != nil {
		return 0, fmt.Errorf("this machine has no group %q; create it with flowd's user as a member, since mounted files have local groups", name)
	}
	return strconv.Atoi(found.Gid)
}

// OctalMode reads permissions such as 755 or 1777.
func OctalMode(text string) (fs.FileMode, bool) {
	if matched, _ := regexp.MatchString(`^[01]?[0-7]{3}$`, text); !matched {
		return 0, false
	}
	bits, _ := strconv.ParseUint(text, 8, 32)
	mode := fs.FileMode(bits).Perm()
	if bits&0o1000 != 0 {
		mode |= fs.ModeSticky
	}
	return mode, true
}
