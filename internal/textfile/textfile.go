// Package textfile turns the bytes of a file that a person saved into text.
package textfile

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode reads UTF-8, or the UTF-16 that a byte order mark declares, and ends every line with LF.
// Invalid bytes read as U+FFFD.
func Decode(data []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return "", fmt.Errorf("decode text: %w", err)
	}
	return lineEnds.Replace(string(text)), nil
}
