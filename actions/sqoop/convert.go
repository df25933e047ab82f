package sqoop

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"flowd/actions/sqoop/database"
	"flowd/internal/java/number"
)

// conversion appends another text for a value, and reports whether the value has one.
type conversion func(dst, cell []byte) ([]byte, bool)

func same(dst, cell []byte) ([]byte, bool) { return append(dst, cell...), true }

// cast gives what JDBC does when it is asked for a column as another type.
func cast(from, to database.Kind) conversion {
	switch {
	case to == database.String:
		return same
	case to == database.Boolean:
		return func(dst, cell []byte) ([]byte, bool) {
			if value, ok := number.Parse(string(cell), 64); ok {
				return strconv.AppendBool(dst, value != 0), true
			}
			return parseBoolean(dst, cell)
		}
	case to.IsTemporal():
		layout := map[database.Kind]string{database.Date: time.DateOnly, database.Time: timeLayout, database.Timestamp: timestampLayout}[to]
		return func(dst, cell []byte) ([]byte, bool) {
			at, ok := parseTime(cell, time.UTC)
			return at.AppendFormat(dst, layout), ok
		}
	}
	return func(dst, cell []byte) ([]byte, bool) {
		text := strings.TrimSpace(string(cell))
		if digit, isWord := map[string]string{"true": "1", "false": "0"}[text]; isWord && from == database.Boolean {
			text = digit
		}
		if _, ok := number.Parse(text, 64); !ok || to != database.Integer && to != database.Long {
			return append(dst, text...), ok
		}
		whole, fraction, _ := strings.Cut(text, ".")
		value, err := strconv.ParseInt(whole, 10, 64)
		return strconv.AppendInt(dst, value, 10),
			err == nil && !strings.ContainsAny(fraction, "eE") && (to == database.Long || value == int64(int32(value)))
	}
}

// javaText prints a kind as Java does. It is nil where the database's text is the same.
func javaText(kind database.Kind) conversion {
	switch kind {
	case database.Float:
		return javaFloat(32)
	case database.Double:
		return javaFloat(64)
	case database.Timestamp:
		return javaTimestamp
	case database.Bytes:
		return spacedHex
	}
	return nil
}

func javaFloat(bits int) conversion {
	return func(dst, cell []byte) ([]byte, bool) {
		value, err := strconv.ParseFloat(string(cell), bits)
		return number.Append(dst, value, bits), err == nil
	}
}

// javaTimestamp has one decimal at least, and no zeros after that. What is no plain timestamp stays as it is.
func javaTimestamp(dst, cell []byte) ([]byte, bool) {
	const point = len(time.DateTime)
	switch {
	case len(cell) == point:
		return append(append(dst, cell...), ".0"...), true
	case len(cell) > point && cell[point] == '.':
		cell = cell[:max(len(bytes.TrimRight(cell, "0")), min(point+2, len(cell)))]
	}
	return append(dst, cell...), true
}

func spacedHex(dst, cell []byte) ([]byte, bool) {
	for i := range cell {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = hex.AppendEncode(dst, cell[i:i+1])
	}
	return dst, true
}

func fromSpacedHex(dst, cell []byte) (_ []byte, ok bool) {
	for pair := range bytes.FieldsSeq(cell) {
		value, err := strconv.ParseUint(string(pair), 16, 8)
		if err != nil {
			return dst, false
		}
		dst = append(dst, byte(value))
	}
	return dst, true
}

func parseBoolean(dst, cell []byte) ([]byte, bool) {
	switch strings.ToLower(strings.TrimSpace(string(cell))) {
	case "true", "t", "yes", "y", "on", "1":
		return append(dst, "true"...), true
	case "false", "f", "no", "n", "off", "0":
		return append(dst, "false"...), true
	}
	return dst, false
}

// booleanOrNumber lets through the other numbers that MySQL keeps in its booleans.
func booleanOrNumber(dst, cell []byte) ([]byte, bool) {
	if word, ok := parseBoolean(dst, cell); ok {
		return word, true
	}
	_, err := strconv.Atoi(string(cell))
	return append(dst, cell...), err == nil
}

func replaceHiveDelimiters(with string) conversion {
	return func(dst, cell []byte) ([]byte, bool) {
		for _, b := range cell {
			if b == '\n' || b == '\r' || b == '\x01' {
				dst = append(dst, with...)
			} else {
				dst = append(dst, b)
			}
		}
		return dst, true
	}
}

const (
	timeLayout      = time.TimeOnly + ".999999"
	timestampLayout = time.DateOnly + " " + timeLayout
)

// parseTime reads a date, a timestamp, or a time of the first day of 1970.
func parseTime(cell []byte, in *time.Location) (time.Time, bool) {
	text, layout := string(cell), time.DateTime
	if !strings.Contains(text, ":") {
		layout = time.DateOnly
	} else if !strings.Contains(text, " ") {
		text = "1970-01-01 " + text
	}
	at, err := time.ParseInLocation(layout, text, in)
	return at, err == nil
}

// toMillis and fromMillis convert to and from the numbers that stand for times in Sqoop's Avro and Parquet.
func toMillis(dst, cell []byte) ([]byte, bool) {
	at, ok := parseTime(cell, zone())
	return strconv.AppendInt(dst, at.UnixMilli(), 10), ok
}

func fromMillis(kind database.Kind) conversion {
	narrow := cast(database.Timestamp, kind)
	return func(dst, cell []byte) ([]byte, bool) {
		millis, err := strconv.ParseInt(string(cell), 10, 64)
		if err != nil {
			return dst, false
		}
		return narrow(dst, time.UnixMilli(millis).In(zone()).AppendFormat(nil, timestampLayout))
	}
}

// isoTime refuses a date in any other order, which a database would read by its own taste.
func isoTime(dst, cell []byte) ([]byte, bool) {
	year, _, dashed := bytes.Cut(cell, []byte("-"))
	_, err := strconv.Atoi(string(year))
	return append(dst, cell...), err == nil && dashed && len(year) >= 4 || bytes.HasSuffix(cell, []byte("infinity"))
}
