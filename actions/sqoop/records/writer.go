package records

import (
	"io"
	"strings"
)

// writeSize is how much text is gathered for one write.
const writeSize = 256 << 10

// Writer writes records.
type Writer struct {
	// Ambiguous counts the fields that hold a delimiter which nothing protects.
	Ambiguous int64

	format  Format
	file    io.Writer
	nulls   [][]byte
	starts  [256]bool
	escaper *strings.Replacer
	buffer  []byte
}

// NewWriter starts a file whose columns are strings or not.
func NewWriter(file io.Writer, format Format, isString []bool) *Writer {
	w := &Writer{format: format, file: file, starts: format.starts(), escaper: format.escaper()}
	for _, is := range isString {
		w.nulls = append(w.nulls, []byte(format.Null(is)))
	}
	return w
}

// Write adds a record, in which nil is NULL.
func (w *Writer) Write(fields [][]byte) error {
	buffer := w.buffer
	for i, field := range fields {
		if i > 0 {
			buffer = append(buffer, w.format.Field...)
		}
		if field == nil {
			field = w.nulls[i]
		}
		if w.format.AlwaysEnclose || w.mayHoldDelimiter(field) {
			buffer = w.appendProtected(buffer, string(field))
		} else {
			buffer = append(buffer, field...)
		}
	}
	buffer = append(buffer, w.format.Record...)
	if w.buffer = buffer; len(buffer) < writeSize {
		return nil
	}
	return w.Flush()
}

func (w *Writer) mayHoldDelimiter(field []byte) bool {
	for _, b := range field {
		if w.starts[b] {
			return true
		}
	}
	return false
}

func (w *Writer) appendProtected(buffer []byte, field string) []byte {
	f := &w.format
	delimited := strings.Contains(field, f.Field) || strings.Contains(field, f.Record)
	if delimited && f.Enclose == "" && f.Escape == "" {
		w.Ambiguous++
	}
	enclose := ""
	if delimited || f.AlwaysEnclose {
		enclose = f.Enclose
	}
	return append(append(append(buffer, enclose...), w.escaper.Replace(field)...), enclose...)
}

// Flush writes what has been gathered.
func (w *Writer) Flush() error {
	_, err := w.file.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
}
