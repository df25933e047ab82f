package query

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"

	"flowd/engine/column"
	"flowd/engine/duck"
	"flowd/engine/plan"
)

// computeOnce keeps in the folder the rows that the targets of a multi-insert must agree on, and has each read them there.
// Otherwise a row could go to both sides of a split by rand() or row_number(), or to neither.
func (s *statement) computeOnce(ctx context.Context, queries []plan.Node, folder string) error {
	for _, uses := range plan.MustAgree(queries) {
		source := plan.ForAll(uses)
		spool, err := os.CreateTemp(folder, "")
		if err != nil {
			return err
		}
		rows, err := s.spool(ctx, source, spool)
		if err := errors.Join(err, spool.Close()); err != nil {
			return err
		}
		sorted := len(plan.ShuffleOf(plan.LastShuffle(source)).Order) > 0
		for _, use := range uses {
			use.Input = &duck.GoTable{
				Columns: use.Output(), Parts: 1, EstimatedRows: rows, Sorted: sorted,
				Open: func(_ int, projection []int) (duck.Reader, error) {
					file, err := os.Open(spool.Name())
					return &spoolReader{File: file, decoder: gob.NewDecoder(file), projection: projection}, err
				},
			}
		}
	}
	return nil
}

func (s *statement) spool(ctx context.Context, source plan.Node, file io.Writer) (total int64, err error) {
	buffered := bufio.NewWriter(file)
	encoder := gob.NewEncoder(buffered)
	err = s.execute(ctx, source, func(query duck.Query) error {
		if total > 0 {
			return errLateOverflow
		}
		return s.stream(ctx, query, func(batch []*column.Vector, rows int) error {
			if total += int64(rows); rows == 0 {
				return nil
			}
			return encoder.Encode(batch)
		})
	})
	return total, errors.Join(err, buffered.Flush())
}

type spoolReader struct {
	*os.File
	decoder    *gob.Decoder
	projection []int
}

func (r *spoolReader) Read(batch []*column.Vector) (int, error) {
	var stored []*column.Vector
	if err := r.decoder.Decode(&stored); errors.Is(err, io.EOF) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	for i, at := range r.projection {
		*batch[i] = *stored[at]
	}
	return stored[0].Len(), nil
}
