package functions

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

// Several functions count in Java's chars, of which a character such as an emoji has two.

func isASCII(text string) bool {
	const highBits = 0x8080808080808080
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		seen |= binary.LittleEndian.Uint64([]byte(text[:8]))
	}
	for i := range len(text) {
		seen |= uint64(text[i])
	}
	return seen&highBits == 0
}

// charCount is the length of a Java string.
func charCount(text string) int {
	count := len(text)
	if !isASCII(text) {
		count = 0
		for _, r := range text {
			count += utf16.RuneLen(r)
		}
	}
	return count
}

// sliceChars is String.substring, given the text's charCount. Half a character becomes a question mark.
func sliceChars(text string, count, from, to int) string {
	if count == len(text) || from == to {
		return text[from:to]
	}
	start, end, before, after, chars := len(text), len(text), "", "", 0
	for at, r := range text {
		next := chars + utf16.RuneLen(r)
		switch {
		case chars == from:
			start = at
		case chars < from && from < next:
			start, before = at+utf8.UTFMax, "?"
		}
		if next > to {
			if end = at; chars < to {
				after = "?"
			}
			break
		}
		chars = next
	}
	return before + text[start:end] + after
}
