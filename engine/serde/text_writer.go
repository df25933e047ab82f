package serde

import (
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"flowd/engine/column"
	"flowd/engine/serde/lines"
	"flowd/engine/settings"
)

// writeSize is how much text is gathered for one write.
const writeSize = 64 << 10

func (t *textFormat) output(conf *settings.Settings) (Output, error) {
	if t.encode == nil {
		return Output{}, fmt.Errorf("%s does not support the serialize() method: write to a table of another format", t.serDe)
	}
	var output Output
	var codec *lines.Codec
	if class := conf.OutputCodec(); class != "" {
		if codec = lines.CodecOfClass(class); codec == nil {
			return Output{}, unsupported("the compression codec %s", class)
		}
		output.Extension = codec.Extension
	}
	output.NewWriter = func(file io.Writer) (Writer, error) {
		w := &textWriter{format: t, stream: file}
		if codec != nil {
			compressor, err := codec.NewWriter(file)
			if err != nil {
				return nil, err
			}
			w.push(compressor)
		}
		if t.charset != nil {
			w.push(transform.NewWriter(w.stream, javaEncoder(t.charset)))
		}
		return w, nil
	}
	return output, nil
}

// javaEncoder writes a question mark for a character that the charset lacks.
func javaEncoder(charset encoding.Encoding) transform.Transformer {
	trial := charset.NewEncoder()
	return transform.Chain(runes.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			if _, err := trial.String(string(r)); err != nil {
				return '?'
			}
		}
		return r
	}), charset.NewEncoder())
}

type textWriter struct {
	format *textFormat
	stream io.Writer
	layers []io.Closer // between stream and the file, in the order of closing
	buffer []byte
}

func (w *textWriter) push(layer io.WriteCloser) {
	w.stream, w.layers = layer, append([]io.Closer{layer}, w.layers...)
}

func (w *textWriter) Write(batch []*column.Vector, start, end int) error {
	for row := start; row < end; row++ {
		w.buffer = append(w.format.encode(w.buffer, batch, row), '\n')
		if len(w.buffer) >= writeSize {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *textWriter) flush() error {
	_, err := w.stream.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
}

func (w *textWriter) Close() error {
	if err := w.flush(); err != nil {
		return err
	}
	for _, layer := range w.layers {
		if err := layer.Close(); err != nil {
			return err
		}
	}
	return nil
}
