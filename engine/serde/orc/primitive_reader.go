package orc

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"flowd/engine/column"
	"flowd/engine/serde/value"
	"flowd/engine/types"
	"flowd/internal/java/dates"
)

// primitives reads the values of a primitive column that are not NULL.
func (s *stripe) primitives(n *node) (columnReader, error) {
	switch n.typ.Kind {
	case types.Boolean:
		return readIntegers(newRunReader(s.stream(n, dataStream), decodeBits, false)), nil
	case types.TinyInt:
		return readIntegers(newRunReader(s.stream(n, dataStream), decodeBytes, true)), nil
	case types.SmallInt, types.Int, types.BigInt:
		return readIntegers(s.integers(n, dataStream, true)), nil
	case types.Date:
		return s.dates(n), nil
	case types.Float, types.Double:
		return s.floats(n), nil
	case types.Decimal:
		return s.decimals(n), nil
	case types.Timestamp:
		return s.timestamps(n)
	}
	if kind := s.encoding(n).kind; kind == dictionary || kind == dictionaryV2 {
		return s.dictionaryStrings(n), nil
	}
	return s.strings(n, dataStream), nil
}

func readIntegers(data *runReader) columnReader {
	return func(v *column.Vector, rows int) {
		markPresent(v, rows)
		v.Ints = data.appendTo(v.Ints, rows)
	}
}

func (s *stripe) dates(n *node) columnReader {
	read := readIntegers(s.integers(n, dataStream, true))
	return func(v *column.Vector, rows int) {
		read(v, rows)
		for i := len(v.Ints) - rows; i < len(v.Ints) && s.file.proleptic; i++ {
			v.Ints[i] = value.FromProleptic(v.Ints[i])
		}
	}
}

func (s *stripe) floats(n *node) columnReader {
	data := s.stream(n, dataStream)
	return func(v *column.Vector, rows int) {
		markPresent(v, rows)
		if n.typ.Kind == types.Float {
			for stored := data.take(4 * rows); len(stored) > 0; stored = stored[4:] {
				v.Floats = append(v.Floats, float64(math.Float32frombits(binary.LittleEndian.Uint32(stored))))
			}
			return
		}
		for stored := data.take(8 * rows); len(stored) > 0; stored = stored[8:] {
			v.Floats = append(v.Floats, math.Float64frombits(binary.LittleEndian.Uint64(stored)))
		}
	}
}

// decimals gives each value, which has a scale of its own, the vector's type.
func (s *stripe) decimals(n *node) columnReader {
	data, scaleReader := s.stream(n, dataStream), s.integers(n, secondaryStream, true)
	var scales []int64
	return func(v *column.Vector, rows int) {
		start := v.Len()
		markPresent(v, rows)
		scales = scaleReader.appendTo(scales[:0], rows)
		limit := types.PowerOfTen(min(v.Type.Precision, 18)).Low
		for i, scale := range scales {
			unscaled := data.wideVarint()
			if small, fits := unscaled.Int64(); !fits || scale != int64(v.Type.Scale) || uint64(max(small, -small)) >= limit {
				unscaled, fits = types.Rescale(unscaled, int(int32(scale)), v.Type)
				v.Nulls[start+i] = !fits
			}
			v.Decimals = append(v.Decimals, unscaled)
		}
	}
}

// wideVarint reads a zigzag varint of up to 128 bits.
func (s *stream) wideVarint() types.Int128 {
	if n, size := binary.Uvarint(s.buffer[s.at:]); size > 0 {
		s.at += size
		return types.Int128Of(protowire.DecodeZigZag(n))
	}
	var low, high uint64
	for shift := 0; shift < 128; shift += 7 {
		b := s.byte()
		if digit := uint64(b & 0x7f); shift < 64 {
			low, high = low|digit<<shift, high|digit>>(64-shift)
		} else {
			high |= digit << (shift - 64)
		}
		if b < 0x80 {
			sign := -(low & 1)
			return types.Int128{Low: (low>>1 | high<<63) ^ sign, High: int64(high>>1 ^ sign)}
		}
	}
	s.damaged("a decimal is too long")
	return types.Int128{}
}

// epoch is 2015-01-01 00:00, from which ORC counts seconds in the writer's zone.
var epoch = types.Midnight(types.DaysOf(2015, 1, 1))

// roundsUp reports whether ORC stores the next second for an instant: Java divides milliseconds towards zero.
func roundsUp(seconds, nanos int64) bool { return seconds < 0 && nanos >= int64(time.Millisecond) }

func (s *stripe) timestamps(n *node) (columnReader, error) {
	zone, base := s.readerZone, epoch.Seconds
	if !n.instant {
		if s.writerZone != "" {
			var known bool
			if zone, known = dates.Zone(s.writerZone); !known {
				return nil, fmt.Errorf("the file was written in the unknown time zone %q", s.writerZone)
			}
		}
		base = epoch.Instant(zone).Seconds
	}
	secondReader, nanoReader := s.integers(n, dataStream, true), s.integers(n, secondaryStream, false)
	var seconds, fractions []int64
	return func(v *column.Vector, rows int) {
		seconds, fractions = secondReader.appendTo(seconds[:0], rows), nanoReader.appendTo(fractions[:0], rows)
		for i, fraction := range fractions {
			second, nanos := base+seconds[i], fraction>>3
			if zeros := int(fraction & 7); zeros > 0 {
				nanos *= int64(types.PowerOfTen(zeros + 1).Low)
			}
			if roundsUp(second, nanos) {
				second--
			}
			at := types.TimeOf(second, nanos).WallClock(zone)
			if s.file.proleptic {
				at = value.TimeFromProleptic(at)
			}
			v.AppendTime(at)
		}
	}, nil
}

// strings reads values that lie one after another. Those of a batch share one allocation.
func (s *stripe) strings(n *node, kind streamKind) columnReader {
	data, lengthReader := s.stream(n, kind), s.integers(n, lengthStream, false)
	var lengths []int64
	return func(v *column.Vector, rows int) {
		lengths = lengthReader.appendTo(lengths[:0], rows)
		size := 0
		for _, length := range lengths {
			if length < 0 || length > math.MaxInt32 {
				s.damaged("a string has an impossible length")
				return
			}
			size += int(length)
		}
		text := data.text(size)
		if s.err != nil {
			return
		}
		value.AppendPieces(v, text, lengths)
	}
}

func (s *stripe) dictionaryStrings(n *node) columnReader {
	entries, readEntries := column.New(n.typ), s.strings(n, dictionaryStream)
	size, indexReader := s.encoding(n).dictionarySize, s.integers(n, dataStream, false)
	var indexes []int64
	return func(v *column.Vector, rows int) {
		markPresent(v, rows)
		indexes = indexReader.appendTo(indexes[:0], rows)
		for _, index := range indexes {
			for uint64(index) >= uint64(len(entries.Strings)) {
				if entries.Len() == size {
					s.damaged("a string is missing from its dictionary")
				}
				if s.err != nil {
					return
				}
				readEntries(entries, min(size-entries.Len(), column.BatchSize))
			}
			v.Strings = append(v.Strings, entries.Strings[index])
		}
	}
}
