package orc

import (
	"fmt"
	"time"

	"flowd/engine/column"
	"flowd/engine/types"
)

// Scan says what to read from a file.
type Scan struct {
	// Columns are the table's. One that the file lacks is NULL, and one of another type is converted.
	Columns []types.Field
	// Projection lists the indexes of the columns to decode.
	Projection []int
	// Positional matches the file's columns with the table's by position, even if they have real names.
	Positional bool
	// Zone shows instants, and stands for the writer's zone where the file does not name it.
	Zone *time.Location
	// Start and End select the stripes that start in this range of bytes.
	Start, End int64
}

// Reader reads the rows of a Scan.
type Reader struct {
	file    *File
	scan    Scan
	stripes []stripeInfo // yet to be started
	faults  faults
	offset  int64 // of the current stripe
	rows    int64 // left in it
	columns []columnReader
}

// NewReader starts a scan.
func (f *File) NewReader(scan Scan) *Reader {
	r := &Reader{file: f, scan: scan}
	for _, stripe := range f.stripes {
		if stripe.offset >= scan.Start && stripe.offset < scan.End {
			r.stripes = append(r.stripes, stripe)
		}
	}
	return r
}

// Read appends up to column.BatchSize rows to the vectors of the projected columns. It returns 0 at the end.
func (r *Reader) Read(batch []*column.Vector) (int, error) {
	for r.rows == 0 && len(r.stripes) > 0 && r.faults.err == nil {
		r.startStripe(r.stripes[0])
		r.stripes = r.stripes[1:]
	}
	rows := int(min(r.rows, column.BatchSize))
	for i := 0; i < len(r.columns) && rows > 0 && r.faults.err == nil; i++ {
		r.columns[i](batch[i], rows)
	}
	r.rows -= int64(rows)
	return rows, r.faults.err
}

// Offset is where the stripe of the last batch starts, for any of its rows.
func (r *Reader) Offset(int) int64 { return r.offset }

func (r *Reader) startStripe(info stripeInfo) {
	r.offset, r.rows, r.columns = info.offset, info.rows, r.columns[:0]
	s := r.readStripeFooter(info)
	root := r.file.root
	match := root.matcher(r.scan.Positional || !root.hasRealNames())
	for _, index := range r.scan.Projection {
		field := r.scan.Columns[index]
		reader, err := s.column(match(index, field.Name), field.Type)
		if err != nil {
			r.faults.fail(fmt.Errorf("column %s: %w", field.Name, err))
		}
		r.columns = append(r.columns, reader)
	}
}

// stripe is what a stripe's footer says.
type stripe struct {
	*faults
	file       *File
	streams    map[streamID][2]int64 // start and length
	encodings  []encoding
	writerZone string
	readerZone *time.Location
}

type streamID struct {
	column int
	kind   streamKind
}

type encoding struct {
	kind           encodingKind
	dictionarySize int
}

func (r *Reader) readStripeFooter(info stripeInfo) *stripe {
	s := &stripe{faults: &r.faults, file: r.file, streams: map[streamID][2]int64{}, readerZone: r.scan.Zone}
	start, end := info.offset, info.offset+info.indexLength+info.dataLength
	for field, value := range r.file.metadata(end, info.footerLength, s.faults).fields(s.faults) {
		switch field {
		case stripeFooterStreams:
			n := value.content.numbers(s.faults)
			s.streams[streamID{int(n[streamColumn]), streamKind(n[streamKindField])}] = [2]int64{start, n[streamLength]}
			if start += n[streamLength]; start > end {
				s.damaged("a stream lies outside its stripe")
				return s
			}
		case stripeFooterEncodings:
			n := value.content.numbers(s.faults)
			s.encodings = append(s.encodings, encoding{encodingKind(n[encodingKindField]), int(n[encodingDictionarySize])})
		case stripeFooterZone:
			s.writerZone = string(value.content)
		}
	}
	return s
}

// stream is empty if the stripe lacks it.
func (s *stripe) stream(n *node, kind streamKind) *stream {
	extent := s.streams[streamID{n.id, kind}]
	return s.file.stream(extent[0], extent[1], s.faults)
}

func (s *stripe) encoding(n *node) encoding {
	if n.id >= len(s.encodings) || s.encodings[n.id].kind > dictionaryV2 {
		s.damaged("a column has no known encoding")
		return encoding{}
	}
	return s.encodings[n.id]
}

func (s *stripe) integers(n *node, kind streamKind, signed bool) *runReader {
	if s.encoding(n).kind >= directV2 {
		return newRunReader(s.stream(n, kind), decodeV2, signed)
	}
	return newRunReader(s.stream(n, kind), decodeV1, signed)
}
