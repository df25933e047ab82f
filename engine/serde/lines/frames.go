package lines

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"flowd/engine/serde/block"
)

// Hadoop frames snappy and LZ4 in its own way: the length of some plain bytes,
// then compressed chunks, each after its length, until that many bytes are made.
const (
	frameSize = 128 << 10 // compressed, it must fit the 256 KiB buffer of Hadoop's reader
	maxChunk  = 64 << 20
)

var errFraming = errors.New("the compressed data is damaged, or not framed as Hadoop frames it")

func framed(extension, name string, codec block.Codec) Codec {
	return Codec{
		Extension: extension, names: []string{name},
		NewReader: func(r *bufio.Reader) (io.Reader, error) { return &frameReader{source: r, codec: codec}, nil },
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return &frameWriter{file: w, codec: codec}, nil },
	}
}

type frameReader struct {
	source            io.Reader
	codec             block.Codec
	owed              int // plain bytes that the frame's remaining chunks hold
	chunk, plain, out []byte
}

func (r *frameReader) Read(p []byte) (n int, err error) {
	for len(r.out) == 0 {
		if r.owed == 0 {
			r.owed, err = r.length()
		} else if err = r.readChunk(); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return 0, err
		}
	}
	n = copy(p, r.out)
	r.out = r.out[n:]
	return n, nil
}

func (r *frameReader) length() (int, error) {
	var length uint32
	err := binary.Read(r.source, binary.BigEndian, &length)
	return int(length), err
}

func (r *frameReader) readChunk() error {
	size, err := r.length()
	if err != nil {
		return err
	}
	if size > maxChunk {
		return errFraming
	}
	r.chunk = slices.Grow(r.chunk[:0], size)[:size]
	if _, err := io.ReadFull(r.source, r.chunk); err != nil {
		return err
	}
	if r.plain, err = r.codec.Decompress(r.plain[:0], r.chunk, min(r.owed, maxChunk)); err != nil {
		return errFraming
	}
	r.out, r.owed = r.plain, r.owed-len(r.plain)
	return nil
}

type frameWriter struct {
	file  io.Writer
	codec block.Codec
	frame []byte
}

func (w *frameWriter) Write(p []byte) (int, error) {
	for plain := range slices.Chunk(p, frameSize) {
		w.frame = w.codec.Compress(append(w.frame[:0], make([]byte, 8)...), plain)
		binary.BigEndian.PutUint32(w.frame, uint32(len(plain)))
		binary.BigEndian.PutUint32(w.frame[4:], uint32(len(w.frame)-8))
		if _, err := w.file.Write(w.frame); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// Close ends an empty file with an empty frame, as Hadoop does.
func (w *frameWriter) Close() (err error) {
	if w.frame == nil {
		_, err = w.file.Write(make([]byte, 4))
	}
	return err
}
