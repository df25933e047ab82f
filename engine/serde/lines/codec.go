package lines

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"
	"strings"

	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"flowd/engine/serde/block"
)

// Codec is one of Hadoop's ways to compress a whole file.
type Codec struct {
	Extension string
	NewReader func(*bufio.Reader) (io.Reader, error)
	// NewWriter's result must be closed, which leaves the file open.
	NewWriter func(io.Writer) (io.WriteCloser, error)
	names     []string
}

var codecs = []Codec{
	{
		Extension: ".gz", names: []string{"gzip"},
		NewReader: func(r *bufio.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	},
	{
		Extension: ".deflate", names: []string{"default", "deflate"},
		NewReader: func(r *bufio.Reader) (io.Reader, error) { return &zlibStreams{source: r}, nil },
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil },
	},
	{
		Extension: ".bz2", names: []string{"bzip2"},
		NewReader: func(r *bufio.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return bzip2writer.NewWriter(w, nil) },
	},
	{
		Extension: ".zst", names: []string{"zstandard"},
		// With a concurrency of one the decoder starts no goroutine, and so needs no Close.
		NewReader: func(r *bufio.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1)) },
	},
	framed(".snappy", "snappy", block.Snappy),
	framed(".lz4", "lz4", block.LZ4),
}

// CodecOfFile chooses by the file's extension, as Hadoop does. It returns nil for plain text.
func CodecOfFile(name string) *Codec {
	for i, codec := range codecs {
		if strings.HasSuffix(name, codec.Extension) {
			return &codecs[i]
		}
	}
	return nil
}

// CodecOfClass returns the codec of a class such as org.apache.hadoop.io.compress.GzipCodec, or nil.
func CodecOfClass(class string) *Codec {
	name := strings.TrimPrefix(strings.TrimSpace(class), "org.apache.hadoop.io.compress.")
	name = strings.TrimSuffix(strings.ToLower(name), "codec")
	for i, codec := range codecs {
		for _, known := range codec.names {
			if name == known {
				return &codecs[i]
			}
		}
	}
	return nil
}

// zlibStreams reads on where one stream ends and another follows, as in files joined by `getmerge`.
type zlibStreams struct {
	source  *bufio.Reader
	current io.Reader
}

func (z *zlibStreams) Read(p []byte) (n int, err error) {
	if z.current == nil {
		if _, err := z.source.Peek(1); err != nil {
			return 0, err
		}
		if z.current, err = zlib.NewReader(z.source); err != nil {
			return 0, err
		}
	}
	if n, err = z.current.Read(p); errors.Is(err, io.EOF) {
		z.current, err = nil, nil
	}
	return n, err
}
