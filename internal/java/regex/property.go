package regex

import (
	"strings"
	"unicode"
)

// posixClasses are what \p{Name} means without the flag U, as pairs of range ends.
var posixClasses = map[string]string{
	"Lower": "az", "Upper": "AZ", "ASCII": "\x00\x7f", "Alpha": "azAZ", "Digit": "09", "Alnum": "azAZ09",
	"Punct": "!/:@[`{~", "Graph": "!~", "Print": " ~", "Blank": "\t\t  ", "Cntrl": "\x00\x1f\x7f\x7f",
	"XDigit": "09afAF", "Space": "\t\r  ", "L1": "\x00\u00ff", "all": "\x00\U0010ffff",
}

// blocks are the Unicode blocks that \p{InName} can name. Go has no table of them.
var blocks = map[string]span{
	"BASICLATIN": {0, 0x7F}, "LATIN1SUPPLEMENT": {0x80, 0xFF}, "LATINEXTENDEDA": {0x100, 0x17F},
	"LATINEXTENDEDB": {0x180, 0x24F}, "COMBININGDIACRITICALMARKS": {0x300, 0x36F}, "GREEK": {0x370, 0x3FF},
	"CYRILLIC": {0x400, 0x4FF}, "ARMENIAN": {0x530, 0x58F}, "HEBREW": {0x590, 0x5FF}, "ARABIC": {0x600, 0x6FF},
	"DEVANAGARI": {0x900, 0x97F}, "BENGALI": {0x980, 0x9FF}, "TAMIL": {0xB80, 0xBFF}, "THAI": {0xE00, 0xE7F},
	"GEORGIAN": {0x10A0, 0x10FF}, "HANGULJAMO": {0x1100, 0x11FF}, "LATINEXTENDEDADDITIONAL": {0x1E00, 0x1EFF},
	"GENERALPUNCTUATION": {0x2000, 0x206F}, "CURRENCYSYMBOLS": {0x20A0, 0x20CF}, "DINGBATS": {0x2700, 0x27BF},
	"MISCELLANEOUSSYMBOLS": {0x2600, 0x26FF}, "CJKSYMBOLSANDPUNCTUATION": {0x3000, 0x303F},
	"HIRAGANA": {0x3040, 0x309F}, "KATAKANA": {0x30A0, 0x30FF}, "CJKUNIFIEDIDEOGRAPHS": {0x4E00, 0x9FFF},
	"HANGULSYLLABLES": {0xAC00, 0xD7AF}, "PRIVATEUSEAREA": {0xE000, 0xF8FF}, "SPECIALS": {0xFFF0, 0xFFFF},
	"HALFWIDTHANDFULLWIDTHFORMS": {0xFF00, 0xFFEF}, "EMOTICONS": {0x1F600, 0x1F64F},
}

// property returns the class \p{name}, or nil. wide is the flag U.
func property(name string, wide bool) set {
	key, value, keyed := strings.Cut(name, "=")
	if !keyed && len(name) > 2 {
		key, value = name[:2], name[2:]
	}
	switch key {
	case "In", "blk", "block":
		if block, ok := blocks[strings.NewReplacer(" ", "", "_", "", "-", "").Replace(strings.ToUpper(value))]; ok {
			return set{block}
		}
		return nil
	case "gc", "general_category":
		name = value
	case "Is", "sc", "script":
		for script, table := range unicode.Scripts {
			if strings.EqualFold(script, value) {
				return tables(table)
			}
		}
		name, wide = value, true
	}
	if table, ok := unicode.Categories[name]; ok {
		return tables(table)
	}
	if rest, java := strings.CutPrefix(name, "java"); java || wide {
		if class := unicodeProperty(strings.ToUpper(rest)); class != nil && name != "javaWhitespace" {
			return class
		}
	}
	if name == "javaWhitespace" {
		return union(ranges("\t\r\x1c\x1f"), tables(unicode.Z).intersect(ranges("\u00a0\u00a0\u2007\u2007\u202f\u202f").negated()))
	}
	return ranges(posixClasses[name])
}

func unicodeProperty(name string) set {
	switch name {
	case "ALPHA", "ALPHABETIC":
		return tables(unicode.L, unicode.Nl, unicode.Other_Alphabetic)
	case "LETTER":
		return tables(unicode.L)
	case "LETTERORDIGIT":
		return tables(unicode.L, unicode.Nd)
	case "ALNUM":
		return union(unicodeProperty("ALPHA"), tables(unicode.Nd))
	case "WORD":
		return union(unicodeProperty("ALNUM"), tables(unicode.M, unicode.Pc, unicode.Join_Control))
	case "DIGIT":
		return tables(unicode.Nd)
	case "LOWER", "LOWERCASE":
		return tables(unicode.Ll, unicode.Other_Lowercase)
	case "UPPER", "UPPERCASE":
		return tables(unicode.Lu, unicode.Other_Uppercase)
	case "TITLECASE":
		return tables(unicode.Lt)
	case "IDEOGRAPHIC":
		return tables(unicode.Ideographic)
	case "PUNCT", "PUNCTUATION":
		return tables(unicode.P)
	case "CNTRL", "CONTROL", "ISOCONTROL":
		return tables(unicode.Cc)
	case "SPACE", "WHITESPACE", "WHITE_SPACE":
		return tables(unicode.White_Space)
	case "SPACECHAR":
		return tables(unicode.Z)
	case "BLANK":
		return union(tables(unicode.Zs), ranges("\t\t"))
	case "GRAPH":
		return tables(unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Cf, unicode.Co)
	case "PRINT":
		return union(unicodeProperty("GRAPH"), tables(unicode.Zs))
	case "XDIGIT", "HEXDIGIT", "HEX_DIGIT":
		return tables(unicode.Nd, unicode.Hex_Digit)
	}
	return nil
}

// shorthand returns the class of a lower-case escape such as \d, or nil.
func shorthand(letter rune, wide bool) set {
	switch letter {
	case 'd':
		return property("Digit", wide)
	case 's':
		return property("Space", wide)
	case 'w':
		if wide {
			return unicodeProperty("WORD")
		}
		return ranges("azAZ09__")
	case 'h':
		return union(unicodeProperty("BLANK"), ranges("\u180e\u180e"))
	case 'v':
		return ranges("\n\r\u0085\u0085\u2028\u2029")
	}
	return nil
}
