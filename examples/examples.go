// Package examples holds the example applications, which flowd init writes out.
package examples

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
)

//go:embed daily-sales daily-sales-oozie
var files embed.FS

// Write puts each example in a folder of its own under dir. If one is there already, it writes nothing.
func Write(dir string) error {
	apps, err := files.ReadDir(".")
	if err != nil {
		return err
	}
	for _, app := range apps {
		target := filepath.Join(dir, app.Name())
		if _, err := os.Lstat(target); err == nil {
			return fmt.Errorf("%s exists already: name another folder", target)
		}
	}
	return os.CopyFS(dir, files)
}
