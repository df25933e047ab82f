package spark

import (
	"slices"
	"strings"
	"unicode"
)

// splitOptions reads <spark-opts> as Oozie does: a value runs to the next --option, so it may hold spaces.
func splitOptions(line string) (words []string) {
	start, quoted, afterSpace := 0, false, true
	for i, letter := range line {
		if afterSpace && !quoted && strings.HasPrefix(line[i:], "--") {
			words, start = appendOption(words, line[start:i]), i
		}
		quoted, afterSpace = quoted != (letter == '"'), unicode.IsSpace(letter)
	}
	return appendOption(words, line[start:])
}

func appendOption(words []string, text string) []string {
	text = strings.TrimSpace(text)
	end := strings.IndexFunc(text, func(r rune) bool { return r == '=' || unicode.IsSpace(r) })
	switch {
	case text == "":
		return words
	case end < 0:
		return append(words, text)
	}
	value := unquote(strings.TrimSpace(text[end+1:]))
	if key, setting, isPair := strings.Cut(value, "="); isPair {
		value = key + "=" + unquote(setting)
	}
	return append(words, text[:end], value)
}

func unquote(text string) string {
	if strings.Count(text, `"`) == 2 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}

// take removes every use of an option from the words, and returns the last value, which is the one that counts.
func take(words *[]string, option string) (value string) {
	for i := 0; i < len(*words); {
		switch name, attached, hasValue := strings.Cut((*words)[i], "="); {
		case name == option && hasValue:
			value, *words = attached, slices.Delete(*words, i, i+1)
		case name == option && i+1 < len(*words):
			value = (*words)[i+1]
			*words = slices.Delete(*words, i, i+2)
		default:
			i++
		}
	}
	return value
}

func commaList(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
