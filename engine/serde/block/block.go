// Package block compresses pieces of a file, each on its own, for the formats that frame them.
package block

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Codec is a compression algorithm. Both functions append to dst and are safe for concurrent use.
type Codec struct {
	Compress func(dst, plain []byte) []byte
	// Decompress fails rather than make more than limit bytes.
	Decompress func(dst, packed []byte, limit int) ([]byte, error)
}

// The algorithms, without any header or checksum that they can do without.
var (
	Deflate = Codec{deflate, inflate}
	Snappy  = Codec{snap, unsnap}
	LZ4     = Codec{packLZ4, unpackLZ4}
	Zstd    = Codec{packZstd, unpackZstd}
)

// maxRatio is the most that snappy and LZ4 can expand. It keeps a damaged length from causing a large allocation.
const maxRatio = 256

var errTooLarge = errors.New("a compressed block expands to more than its limit")

// ReadAll appends what a decompressor gives, and fails if that is more than limit bytes.
func ReadAll(dst []byte, decompressor io.Reader, limit int) ([]byte, error) {
	buffer := bytes.NewBuffer(dst)
	n, err := buffer.ReadFrom(io.LimitReader(decompressor, int64(limit)+1))
	if n > int64(limit) {
		err = errTooLarge
	}
	return buffer.Bytes(), err
}

var (
	deflaters = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, flate.DefaultCompression) // only a wrong level fails
		return w
	}}
	inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}
)

func deflate(dst, plain []byte) []byte {
	buffer, w := bytes.NewBuffer(dst), deflaters.Get().(*flate.Writer)
	defer deflaters.Put(w)
	w.Reset(buffer)
	_, _ = w.Write(plain) // writing to memory cannot fail
	w.Close()
	return buffer.Bytes()
}

func inflate(dst, packed []byte, limit int) ([]byte, error) {
	r := inflaters.Get().(io.Reader)
	defer inflaters.Put(r)
	if err := r.(flate.Resetter).Reset(bytes.NewReader(packed), nil); err != nil {
		return dst, err
	}
	return ReadAll(dst, r, limit)
}

// spare returns dst with room for size more bytes, and that room.
func spare(dst []byte, size int) (grown, room []byte) {
	dst = slices.Grow(dst, size)
	return dst, dst[len(dst) : len(dst)+size]
}

func snap(dst, plain []byte) []byte {
	dst, room := spare(dst, s2.MaxEncodedLen(len(plain)))
	return dst[:len(dst)+len(s2.EncodeSnappy(room, plain))]
}

func unsnap(dst, packed []byte, limit int) ([]byte, error) {
	size, err := s2.DecodedLen(packed)
	if err != nil {
		return dst, err
	}
	if size > min(limit, maxRatio*len(packed)) {
		return dst, errTooLarge
	}
	dst, room := spare(dst, size)
	_, err = s2.Decode(room, packed)
	return dst[:len(dst)+size], err
}

func packLZ4(dst, plain []byte) []byte {
	dst, room := spare(dst, lz4.CompressBlockBound(len(plain)))
	size, _ := lz4.CompressBlock(plain, room, nil) // only too little room fails
	return dst[:len(dst)+size]
}

func unpackLZ4(dst, packed []byte, limit int) ([]byte, error) {
	dst, room := spare(dst, min(limit, maxRatio*len(packed)))
	size, err := lz4.UncompressBlock(packed, room)
	return dst[:len(dst)+max(size, 0)], err
}

var (
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderCRC(false)) // only a wrong option fails
		return encoder
	})
	zstdDecoders = sync.Pool{New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		return decoder
	}}
)

func packZstd(dst, plain []byte) []byte { return zstdEncoder().EncodeAll(plain, dst) }

func unpackZstd(dst, packed []byte, limit int) ([]byte, error) {
	decoder := zstdDecoders.Get().(*zstd.Decoder)
	defer zstdDecoders.Put(decoder)
	if err := decoder.Reset(bytes.NewReader(packed)); err != nil {
		return dst, err
	}
	return ReadAll(dst, decoder, limit)
}
