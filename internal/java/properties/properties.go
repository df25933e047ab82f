// Package properties reads and writes text exactly as java.util.Properties does. The Go libraries for
// the format differ on what real files and captured output hold: empty keys, surrogate pairs and a
// backslash at the end.
package properties

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// ErrEscape is the only fault that a properties text can have.
var ErrEscape = errors.New(`\u must be followed by four hexadecimal digits; write a backslash twice`)

// Error says which line cannot be read.
type Error struct{ Line int }

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, ErrEscape) }

// Unwrap gives ErrEscape.
func (*Error) Unwrap() error { return ErrEscape }

const blanks = " \t\f"

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Parse gives the last value of each key. Its errors are of type *Error.
func Parse(text string) (map[string]string, error) {
	values := map[string]string{}
	lines := strings.Split(lineEnds.Replace(text), "\n")
	for i := 0; i < len(lines); i++ {
		line, number := strings.TrimLeft(lines[i], blanks), i+1
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		var entry strings.Builder
		for continues(line) {
			entry.WriteString(line[:len(line)-1])
			if line = ""; i+1 < len(lines) {
				i++
				line = strings.TrimLeft(lines[i], blanks)
			}
		}
		entry.WriteString(line)
		rawKey, rawValue := split(entry.String())
		key, keyOK := unescape(rawKey)
		value, valueOK := unescape(rawValue)
		if !keyOK || !valueOK {
			return nil, &Error{Line: number}
		}
		values[key] = value
	}
	return values, nil
}

// continues reports whether a line ends in a backslash that is not itself escaped.
func continues(line string) bool {
	return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
}

func split(entry string) (key, value string) {
	end := 0
	for ; end < len(entry) && strings.IndexByte("=:"+blanks, entry[end]) < 0; end++ {
		if entry[end] == '\\' {
			end++
		}
	}
	value = strings.TrimLeft(entry[end:], blanks)
	if value != "" && (value[0] == '=' || value[0] == ':') {
		value = strings.TrimLeft(value[1:], blanks)
	}
	return entry[:end], value
}

var controls = map[uint16]uint16{'t': '\t', 'n': '\n', 'r': '\r', 'f': '\f'}

// unescape works on UTF-16 units, since a character may be written as two \u escapes.
func unescape(text string) (string, bool) {
	if !strings.Contains(text, `\`) {
		return text, true
	}
	in := utf16.Encode([]rune(text))
	out := make([]uint16, 0, len(in))
	for i := 0; i < len(in); i++ {
		unit := in[i]
		if unit == '\\' {
			i++
			if unit = in[i]; unit == 'u' {
				digits := string(utf16.Decode(in[i+1 : min(i+5, len(in))]))
				code, err := strconv.ParseUint(digits, 16, 16)
				if err != nil || len(digits) < 4 {
					return "", false
				}
				unit, i = uint16(code), i+4
			} else if control, ok := controls[unit]; ok {
				unit = control
			}
		}
		out = append(out, unit)
	}
	return string(utf16.Decode(out)), true
}

var escapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\f", `\f`,
	"=", `\=`, ":", `\:`, "#", `\#`, "!", `\!`)

// Format writes one line for each key, in order.
func Format(values map[string]string) string {
	var out strings.Builder
	for _, key := range slices.Sorted(maps.Keys(values)) {
		out.WriteString(strings.ReplaceAll(escapes.Replace(key), " ", `\ `) + "=")
		if strings.HasPrefix(values[key], " ") {
			out.WriteByte('\\')
		}
		out.WriteString(escapes.Replace(values[key]) + "\n")
	}
	return out.String()
}
