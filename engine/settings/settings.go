// Package settings holds a session's Hive configuration: what was set, the defaults, and the checks of SET.
package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ErrInvalid marks a value that its key does not take.
var ErrInvalid = errors.New("invalid setting")

// Settings is a set of keys and values over the defaults. It is not safe for concurrent change.
type Settings struct{ values map[string]string }

// New returns the defaults.
func New() *Settings { return &Settings{values: map[string]string{}} }

// Clone returns an independent copy.
func (s *Settings) Clone() *Settings { return &Settings{values: maps.Clone(s.values)} }

// Set stores a value, or refuses it in Hive's words with an error that is ErrInvalid.
func (s *Settings) Set(key, value string) error {
	if check := definitions[key].check; check != nil {
		if problem := check(key, value); problem != "" {
			return invalidError(fmt.Sprintf("'SET %s=%s' FAILED %s", key, value, problem))
		}
	}
	s.values[current(key)] = value
	return nil
}

type invalidError string

func (e invalidError) Error() string      { return string(e) }
func (invalidError) Is(target error) bool { return target == ErrInvalid }

// Restore gives a key the value that it has in base.
func (s *Settings) Restore(key string, base *Settings) {
	key = current(key)
	delete(s.values, key)
	if value, ok := base.values[key]; ok {
		s.values[key] = value
	}
}

// Get returns a key's value or default. Hadoop's old and new names of a key share one value.
func (s *Settings) Get(key string) (string, bool) {
	key = current(key)
	if value, ok := s.values[key]; ok {
		return value, true
	}
	fallback := definitions[key].fallback
	return fallback, fallback != ""
}

// Keys lists, in order, the keys that were set and, if asked, those that have a default.
func (s *Settings) Keys(withDefaults bool) []string {
	keys := slices.Collect(maps.Keys(s.values))
	for key, definition := range definitions {
		if _, set := s.values[key]; withDefaults && !set && definition.fallback != "" && current(key) == key {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (s *Settings) text(key string) string {
	value, _ := s.Get(key)
	return strings.TrimSpace(value)
}

// Bool reads a switch. As in Hadoop, text that is neither true nor false means the default.
func (s *Settings) Bool(key string) bool {
	switch strings.ToLower(s.text(key)) {
	case "true":
		return true
	case "false":
		return false
	}
	return definitions[current(key)].fallback == "true"
}

// Int reads a number; a key that holds none gives 0.
func (s *Settings) Int(key string) int64 {
	number, _ := strconv.ParseInt(s.text(key), 10, 64)
	return number
}
