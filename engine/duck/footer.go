package duck

import (
	"context"
	"strconv"
	"strings"
	"time"

	"flowd/engine/column"
	"flowd/engine/types"
)

// Footer is what a Parquet file says of itself.
type Footer struct {
	Rows    int64
	Columns []string // in lower case
}

// FileVersion tells one content of a file from the next.
type FileVersion struct {
	Name     string
	Size     int64
	Modified time.Time
}

// maxFooters bounds the cache, which only spares a warm process a small query for each table.
const maxFooters = 1024

// Footer reads the footer of a Parquet file.
func (p *Pool) Footer(ctx context.Context, file FileVersion) (Footer, error) {
	p.mutex.Lock()
	footer, known := p.footers[file]
	p.mutex.Unlock()
	if known {
		return footer, nil
	}
	source := "read_parquet(" + fileList([]string{file.Name}) + ", hive_partitioning = false)"
	program := &Program{
		SQL:    "SELECT column_name, (SELECT CAST(count(*) AS VARCHAR) FROM " + source + ") FROM (DESCRIBE FROM " + source + ")",
		Fields: []types.Field{{Type: types.Of(types.String)}, {Type: types.Of(types.String)}},
	}
	err := p.Run(ctx, program, func(batch []*column.Vector, rows int) (err error) {
		for row := range rows {
			footer.Columns = append(footer.Columns, strings.ToLower(batch[0].Strings[row]))
			footer.Rows, err = strconv.ParseInt(batch[1].Strings[row], 10, 64)
		}
		return err
	}, nil)
	if err != nil {
		return Footer{}, err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.footers) == maxFooters {
		clear(p.footers)
	}
	p.footers[file] = footer
	return footer, nil
}
