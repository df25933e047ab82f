package orc

import (
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	minRun     = 3   // repeats below this are written as literals
	maxByteRun = 130 // also in version 1 of the integer encoding
	maxLiteral = 128
	maxRun     = 512
)

// The kinds of run in version 2 of the integer encoding, in the top two bits of its header.
const (
	shortRepeatRun = iota
	directRun
	patchedRun
	deltaRun
)

// widths are the numbers of bits that the five-bit codes stand for.
var widths = [32]int{
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64,
}

// widthCode is the code of the narrowest width that has so many bits.
func widthCode(bits int) int {
	code, _ := slices.BinarySearch(widths[:], min(bits, 64))
	return code
}

// runReader hands out the values of a run-length encoded stream.
type runReader struct {
	*stream
	decode func(*runReader) []int64 // the next run, never empty
	signed bool
	run    []int64
	space  []int64
}

func newRunReader(s *stream, decode func(*runReader) []int64, signed bool) *runReader {
	return &runReader{stream: s, decode: decode, signed: signed}
}

// appendTo appends the next values.
func (r *runReader) appendTo(dst []int64, count int) []int64 {
	for count > 0 {
		if len(r.run) == 0 {
			r.run = r.decode(r)
		}
		n := min(count, len(r.run))
		dst, r.run, count = append(dst, r.run[:n]...), r.run[n:], count-n
	}
	return dst
}

func (r *runReader) room(size int) []int64 {
	r.space = slices.Grow(r.space[:0], size)
	return r.space[:size]
}

func (r *runReader) fromStored(n uint64) int64 {
	if r.signed {
		return protowire.DecodeZigZag(n)
	}
	return int64(n)
}

func fillSeries(run []int64, first, step int64) []int64 {
	for i := range run {
		run[i] = first
		first += step
	}
	return run
}

func decodeBytes(r *runReader) []int64 {
	header := int(int8(r.byte()))
	if header >= 0 {
		return fillSeries(r.room(header+minRun), int64(int8(r.byte())), 0)
	}
	run := r.room(-header)
	for i, b := range r.take(len(run)) {
		run[i] = int64(int8(b))
	}
	return run
}

// decodeBits reads booleans: bytes, each of which holds eight, the first in its top bit.
func decodeBits(r *runReader) []int64 {
	run := r.room(8 * maxByteRun)
	size := 8 * len(decodeBytes(r))
	for i := size - 1; i >= 0; i-- { // backwards, since the bytes are at the start of the same space
		run[i] = run[i>>3] >> (7 - i&7) & 1
	}
	return run[:size]
}

func decodeV1(r *runReader) []int64 {
	header := int(int8(r.byte()))
	if header >= 0 {
		step := int64(int8(r.byte()))
		return fillSeries(r.room(header+minRun), r.fromStored(r.varint()), step)
	}
	run := r.room(-header)
	for i := range run {
		run[i] = r.fromStored(r.varint())
	}
	return run
}

func decodeV2(r *runReader) []int64 {
	header := int(r.byte())
	if header>>6 == shortRepeatRun {
		return fillSeries(r.room(header&7+minRun), r.fromStored(r.bigEndian(header>>3&7+1)), 0)
	}
	code, run := header>>1&31, r.room(header&1<<8+int(r.byte())+1)
	switch header >> 6 {
	case directRun:
		if r.unpack(run, widths[code]); r.signed {
			for i, n := range run {
				run[i] = protowire.DecodeZigZag(uint64(n))
			}
		}
	case patchedRun:
		r.decodePatched(run, widths[code])
	default:
		r.decodeDeltas(run, code)
	}
	return run
}

// unpack reads numbers of a width in bits. The widths above 56 are whole bytes, so one load holds any number.
func (r *runReader) unpack(run []int64, width int) {
	packed := r.take((len(run)*width + 7) / 8)
	packed = packed[:len(packed)+slack]
	bit, drop := uint(0), uint(64-width)&63
	for i := range run {
		run[i] = int64(binary.BigEndian.Uint64(packed[bit>>3:]) << (bit & 7) >> drop)
		bit += uint(width)
	}
}

func (r *runReader) decodeDeltas(run []int64, code int) {
	first := r.fromStored(r.varint())
	step := protowire.DecodeZigZag(r.varint())
	if code == 0 || len(run) <= 2 {
		fillSeries(run, first, step)
		return
	}
	r.unpack(run[2:], widths[code])
	run[0], run[1] = first, first+step
	sign := step>>63 | 1
	for i := 2; i < len(run); i++ {
		run[i] = run[i-1] + sign*run[i]
	}
}

// decodePatched reads narrow offsets from a base, then the high bits of the few that do not fit.
func (r *runReader) decodePatched(run []int64, width int) {
	header := int(r.bigEndian(2))
	baseSize, patchWidth, gapWidth := header>>13+1, widths[header>>8&31], header>>5&7+1
	base := int64(r.bigEndian(baseSize))
	if sign := int64(1) << (8*baseSize - 1); base&sign != 0 {
		base = -(base &^ sign)
	}
	r.unpack(run, width)
	var space [32]int64
	patches := space[:header&31]
	r.unpack(patches, widths[widthCode(patchWidth+gapWidth)])
	at := uint64(0)
	for _, patch := range patches {
		if at += uint64(patch) >> patchWidth; at >= uint64(len(run)) {
			r.damaged("a patch lies outside its run")
			return
		}
		run[at] |= patch & (1<<patchWidth - 1) << width
	}
	for i := range run {
		run[i] += base
	}
}
