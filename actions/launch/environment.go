package launch

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Environment is a list of NAME=VALUE, with each name once.
type Environment []string

// alwaysPassed are the variables that a server's steps get without being asked for.
var alwaysPassed = []string{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_*", "TZ", "TMPDIR", "JAVA_HOME"}

// Clean keeps the basic variables and those that match one of the allowed names, in which * is a wildcard.
func (e Environment) Clean(allowed []string) Environment {
	patterns := slices.Concat(alwaysPassed, allowed)
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, name)
			return matches
		})
	})
}

// Get returns a variable's value, or "" if it is not set.
func (e Environment) Get(name string) string {
	for _, entry := range e {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

// With returns a copy in which the given NAME=VALUE entries replace those of the same name; the last one wins.
func (e Environment) With(entries ...string) Environment {
	merged := make(Environment, 0, len(e)+len(entries))
	places := make(map[string]int, cap(merged))
	for _, entry := range slices.Concat(e, entries) {
		name, _, _ := strings.Cut(entry, "=")
		if i, seen := places[name]; seen {
			merged[i] = entry
			continue
		}
		places[name] = len(merged)
		merged = append(merged, entry)
	}
	return merged
}

// LookPath finds a program as a shell in dir would: by its path if it has a slash, else on the PATH.
func (e Environment) LookPath(name, dir string) (string, bool) {
	folders := filepath.SplitList(e.Get("PATH"))
	if strings.Contains(name, "/") {
		folders = []string{""}
	}
	for _, folder := range folders {
		file := filepath.Join(folder, name)
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		// A file that is named by its path and cannot be run is found, so that the error says why.
		if info, err := os.Stat(file); err == nil && !info.IsDir() && (info.Mode()&0o111 != 0 || strings.Contains(name, "/")) {
			return file, true
		}
	}
	return "", false
}
