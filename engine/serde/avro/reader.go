package avro

import (
	"bytes"
	"fmt"
	"io"
	"time"

	"flowd/engine/column"
	"flowd/engine/serde/block"
	"flowd/internal/java/dates"
)

// Scan says what to read from a file.
type Scan struct {
	// Projection lists the indexes of the columns to decode.
	Projection []int
	// Zone shows timestamps, unless the file names the zone that it was written in.
	Zone *time.Location
	// Start and End select the blocks that start in this range of bytes.
	Start, End int64
}

// Reader reads the rows of a Scan.
type Reader struct {
	source *source
	end    int64
	sync   []byte
	codec  block.Codec
	decode func(*cursor, []*column.Vector) // nil if rows are only counted

	packed, plain []byte
	block         cursor
	blockStart    int64
	rows          int64   // left in the block
	offsets       []int64 // of the last batch
}

// NewReader reads a file's header, and checks that its schema can be read as the table's.
func (t *Table) NewReader(file io.ReaderAt, size int64, scan Scan) (*Reader, error) {
	r := &Reader{source: newSource(file, 0, size), end: scan.End}
	metadata, sync := r.source.header()
	if r.sync = sync; r.source.err != nil {
		return nil, r.source.err
	}
	if r.codec = codecs[metadata[codecKey]]; r.codec.Decompress == nil {
		return nil, fmt.Errorf("the Avro codec %q is not supported by the embedded engine", metadata[codecKey])
	}
	if len(scan.Projection) > 0 {
		if err := r.resolve(t, metadata, scan); err != nil {
			return nil, err
		}
	}
	if scan.Start > r.source.offset {
		r.source = newSource(file, scan.Start-syncSize, size)
		r.source.seek(sync)
	}
	return r, r.source.err
}

func (r *Reader) resolve(t *Table, metadata map[string]string, scan Scan) (err error) {
	written := t.record
	if metadata[schemaKey] != t.text {
		if written, err = parseSchema(metadata[schemaKey]); err != nil {
			return damaged("its schema: " + err.Error())
		}
	}
	if written.kind != recordKind {
		return fmt.Errorf("the file holds values of the type %s, and a table needs records", written.kind)
	}
	resolver := resolver{zone: scan.Zone, proleptic: metadata[prolepticKey] == "true"}
	if zone, known := dates.Zone(metadata[zoneKey]); known {
		resolver.zone = zone
	}
	r.decode, err = resolver.record(written, t.record, t.Columns, scan.Projection)
	return err
}

// batchBytes ends a batch of large rows early.
const batchBytes = 1 << 20

// Read appends up to column.BatchSize rows to the vectors of the projected columns. It returns 0 at the end.
func (r *Reader) Read(batch []*column.Vector) (int, error) {
	r.offsets = r.offsets[:0]
	for loaded := 0; len(r.offsets) < column.BatchSize; {
		if r.rows == 0 {
			if r.source.offset >= r.end || loaded >= batchBytes && len(r.offsets) > 0 {
				break
			}
			if err := r.nextBlock(); err != nil {
				return 0, err
			}
			loaded += len(r.block.data)
			continue
		}
		r.rows--
		r.offsets = append(r.offsets, r.blockStart)
		if r.decode == nil {
			continue
		}
		if r.decode(&r.block, batch); r.rows == 0 && r.block.at < len(r.block.data) {
			r.block.fail(damaged("a block is longer than its rows"))
		}
		if r.block.err != nil {
			return 0, r.block.err
		}
	}
	return len(r.offsets), nil
}

// Offset is where the block of a row of the last batch starts.
func (r *Reader) Offset(row int) int64 { return r.offsets[row] }

func (r *Reader) nextBlock() (err error) {
	s := r.source
	r.blockStart = s.offset
	r.rows = s.long()
	r.packed = s.read(r.packed, s.long())
	var sync [syncSize]byte
	if !bytes.Equal(s.read(sync[:], syncSize), r.sync) || r.rows < 0 || r.rows > maxBlock {
		s.fail(damaged("Invalid sync: a block does not end where it should"))
	}
	if s.err != nil || r.decode == nil {
		return s.err
	}
	if r.plain, err = r.codec.Decompress(r.plain[:0], r.packed, maxBlock); err != nil {
		return damaged(err.Error())
	}
	r.block = newCursor(string(r.plain))
	return nil
}

// TableOfFile takes the schema from a file's header.
func TableOfFile(file io.ReaderAt, size int64) (*Table, error) {
	source := newSource(file, 0, size)
	metadata, _ := source.header()
	if source.err != nil {
		return nil, source.err
	}
	return ParseTable(metadata[schemaKey])
}
