package records

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxRecordSize is the size in bytes of the longest record that is read.
const MaxRecordSize = 64 << 20

// ErrMalformed marks text that does not follow its format.
var ErrMalformed = errors.New("Can't parse input data")

// Reader reads records. One may span lines, inside an enclosed field or after an escape.
type Reader struct {
	// Line is the one on which the last record began, counted from 1.
	Line int64

	format Format
	starts [256]bool
	lines  *bufio.Scanner
	read   int64  // lines
	rest   []byte // of the current line
	text   []byte // of the record's fields
	ends   []int  // of each field in text
	fields [][]byte
}

// NewReader reads UTF-8, or the UTF-16 that a byte order mark declares.
func NewReader(file io.Reader, format Format) *Reader {
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, writeSize), MaxRecordSize)
	end, searched := []byte(format.Record), 0
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		size := len(data)
		if i := bytes.Index(data[searched:], end); i >= 0 {
			size = searched + i + len(end)
		} else if !atEOF || size == 0 {
			searched = max(size-len(end), 0) // so that a long line is not searched again for each read
			return 0, nil, nil
		}
		searched = 0
		return size, data[:size], nil
	})
	return &Reader{format: format, starts: format.starts(), lines: lines, text: []byte{}}
}

// Read returns the next record's fields, which are valid until the next call, or io.EOF. No field is nil.
func (r *Reader) Read() ([][]byte, error) {
	r.text, r.ends, r.fields, r.Line = r.text[:0], r.ends[:0], r.fields[:0], r.read+1
	if err := r.nextLine(); err != nil {
		return nil, err
	}
	if r.read == 1 && r.format.Record == "\n" && !bytes.HasSuffix(r.rest, []byte("\n")) && bytes.Contains(r.rest, []byte("\r")) {
		return nil, fmt.Errorf(`%w: its lines end with a carriage return alone; give --input-lines-terminated-by '\r'`, ErrMalformed)
	}
	for more := true; more; {
		read := r.plainField
		if r.take(r.format.Enclose) {
			read = r.enclosedField
		}
		if err := read(); err != nil {
			return nil, err
		}
		r.ends = append(r.ends, len(r.text))
		if more = r.take(r.format.Field); !more && !r.atRecordEnd() {
			return nil, fmt.Errorf("%w: field %d goes on after its closing %s", ErrMalformed, len(r.ends), r.format.Enclose)
		}
	}
	start := 0
	for _, end := range r.ends {
		r.fields, start = append(r.fields, r.text[start:end:end]), end
	}
	return r.fields, nil
}

func (r *Reader) nextLine() error {
	if len(r.text) <= MaxRecordSize && r.lines.Scan() {
		r.rest = r.lines.Bytes()
		r.read++
		return nil
	}
	switch err := r.lines.Err(); {
	case len(r.text) > MaxRecordSize || errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%w: the record is longer than %d MiB", ErrMalformed, MaxRecordSize>>20)
	case err != nil:
		return err
	}
	return io.EOF
}

func (r *Reader) at(delimiter string) bool {
	return delimiter != "" && len(r.rest) >= len(delimiter) && string(r.rest[:len(delimiter)]) == delimiter
}

func (r *Reader) take(delimiter string) bool {
	found := r.at(delimiter)
	if found {
		r.rest = r.rest[len(delimiter):]
	}
	return found
}

func (r *Reader) atRecordEnd() bool {
	return len(r.rest) == 0 || string(r.rest) == r.format.Record || r.format.Record == "\n" && string(r.rest) == "\r\n"
}

// keep moves bytes to the field.
func (r *Reader) keep(size int) { r.text, r.rest = append(r.text, r.rest[:size]...), r.rest[size:] }

// keepOrdinary moves the bytes before the next that may be special.
func (r *Reader) keepOrdinary() {
	size := 0
	for size < len(r.rest) && !r.starts[r.rest[size]] && r.rest[size] != '\r' {
		size++
	}
	r.keep(size)
}

func (r *Reader) plainField() error {
	for r.keepOrdinary(); !r.atRecordEnd() && !r.at(r.format.Field); r.keepOrdinary() {
		if r.take(r.format.Escape) && len(r.rest) == 0 {
			return fmt.Errorf("%w: the file ends with the escape character", ErrMalformed)
		}
		if !r.at(r.format.Record) {
			r.keep(1)
			continue
		}
		r.keep(len(r.rest))
		if err := r.nextLine(); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}

func (r *Reader) enclosedField() error {
	for {
		switch r.keepOrdinary(); {
		case len(r.rest) == 0:
			if err := r.nextLine(); errors.Is(err, io.EOF) {
				return fmt.Errorf("%w: nothing closes the %s that opens field %d", ErrMalformed, r.format.Enclose, len(r.ends)+1)
			} else if err != nil {
				return err
			}
		case r.take(r.format.Enclose):
			if !r.at(r.format.Enclose) { // a doubled one stands for itself, as in CSV
				return nil
			}
			r.keep(len(r.format.Enclose))
		default:
			r.take(r.format.Escape)
			r.keep(min(1, len(r.rest)))
		}
	}
}
