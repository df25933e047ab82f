package types

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// ParseInteger reads an integer of the given width as Hive does: a fraction is cut off,
// while blanks, an exponent or an overflow make the text invalid.
func ParseInteger(text string, bits int) (int64, bool) {
	text, negative := cutSign(text)
	limit := uint64(1)<<(bits-1) - 1
	if negative {
		limit++
	}
	var n uint64
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			if text[i] != '.' || !allDigits(text[i+1:]) {
				return 0, false
			}
			break
		}
		if n > 1<<63/10 {
			return 0, false
		}
		n = n*10 + uint64(digit)
	}
	if text == "" || n > limit {
		return 0, false
	}
	if negative {
		n = -n
	}
	return int64(n), true
}

// Wrap keeps the low bits of n, as Java's narrowing casts do.
func Wrap(n int64, bits int) int64 { return n << (64 - bits) >> (64 - bits) }

// FitText cuts text to the length of a char or varchar type. A char value is held without
// trailing spaces, and padded only when it is printed.
func FitText(text string, t Type) string {
	if t.Kind == String {
		return text
	}
	if len(text) > t.Length {
		characters := 0
		for at := range text {
			if characters == t.Length {
				text = text[:at]
				break
			}
			characters++
		}
	}
	if t.Kind == Char {
		return strings.TrimRight(text, " ")
	}
	return text
}

// ValidText replaces each invalid UTF-8 sequence with U+FFFD. Every string value must be valid.
func ValidText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	repaired, _ := unicode.UTF8.NewDecoder().String(text) // this decoder never fails
	return repaired
}

func cutSign(text string) (unsigned string, negative bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func allDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return true
}
