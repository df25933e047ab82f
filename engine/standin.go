package engine

import (
	"encoding/hex"
	"regexp"
	"strings"
	"sync"
)

// A stand-in is a plain word in lower case, so that it can be a name, a part of one, or a part of a string or a path.
const standInPrefix = "zq0unknown"

var standInPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + standInPrefix + `([0-9a-f]*)z`) })

// StandIn gives the word that a Compiler takes for a value which only a run can know. The label says which value.
func StandIn(label string) string { return standInPrefix + hex.EncodeToString([]byte(label)) + "z" }

// HasStandIn reports whether a part of a text is unknown.
func HasStandIn(text string) bool { return strings.Contains(strings.ToLower(text), standInPrefix) }

// NameStandIns writes each stand-in of a text as ${label}, for people to read.
func NameStandIns(text string) string {
	if !HasStandIn(text) {
		return text
	}
	return standInPattern().ReplaceAllStringFunc(text, func(word string) string {
		label, _ := hex.DecodeString(word[len(standInPrefix) : len(word)-1]) // a word that was cut short gives the start
		return "${" + string(label) + "}"
	})
}
