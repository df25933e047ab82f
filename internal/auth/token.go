// Package auth finds out who makes a request, from a token or a browser's session, and what their role allows.
package auth

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"flowd/internal/textfile"
)

// TokenPath is the file that holds the admin token of a data folder.
func TokenPath(dataDir string) string { return filepath.Join(dataDir, "admin.token") }

// ReadToken returns the admin token of a data folder.
func ReadToken(dataDir string) (string, error) {
	path := TokenPath(dataDir)
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return "", err
	}
	words := strings.Fields(text)
	if len(words) != 1 {
		return "", fmt.Errorf("%s must hold one token and nothing else: delete it to get a new one", path)
	}
	return words[0], nil
}

// EnsureToken returns the admin token of a data folder, and writes a new one if there is none.
func EnsureToken(dataDir string) (string, error) {
	token, err := ReadToken(dataDir)
	if !errors.Is(err, fs.ErrNotExist) {
		return token, err
	}
	// Written under another name first, so that neither a reader nor a crash meets an empty file.
	f, err := os.CreateTemp(dataDir, "token")
	if err != nil {
		return "", err
	}
	defer os.Remove(f.Name())
	token = rand.Text()
	_, err = f.WriteString(token + "\n")
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return "", err
	}
	return token, os.Rename(f.Name(), TokenPath(dataDir))
}
