package duck

import (
	"crypto/sha256"
	"fmt"
	"sync"

	api "github.com/duckdb/duckdb-go-bindings"

	"flowd/engine/column"
	"flowd/engine/functions"
	"flowd/engine/types"
)

// kernel is a use of a Go function in a program. The SQL passes it its number and the arguments that are not constant.
type kernel struct {
	// function is the name in DuckDB, which all kernels with the same result type share.
	function  string
	compute   functions.Kernel
	params    []types.Type
	constants []*column.Vector // for each parameter, nil unless it is constant
	result    types.Type
	volatile  bool
	frames    sync.Pool
}

func newKernel(impl functions.Impl, constants []*column.Vector) *kernel {
	digest := sha256.Sum256(fmt.Append(nil, functions.DuckType(impl.Result), impl.Volatile))
	return &kernel{
		function: fmt.Sprintf("go_%x", digest[:8]), compute: impl.Kernel,
		params: impl.Params, constants: constants, result: impl.Result, volatile: impl.Volatile,
	}
}

// frame holds the vectors of one call, for the next to reuse.
type frame struct {
	args   []*column.Vector
	result *column.Vector
}

func (k *kernel) call(input api.DataChunk, rows int, output api.Vector) error {
	f, reused := k.frames.Get().(*frame)
	if !reused {
		f = &frame{result: column.New(k.result)}
		for _, t := range k.params {
			f.args = append(f.args, column.New(t))
		}
	}
	defer k.frames.Put(f)
	passed := api.IdxT(1)
	for i, arg := range f.args {
		if k.constants[i] != nil {
			arg.AppendRepeated(k.constants[i], 0, rows-arg.Len())
			continue
		}
		read(arg, api.DataChunkGetVector(input, passed), rows)
		passed++
	}
	f.result.Reset()
	if err := k.compute(rows, f.args, f.result); err != nil {
		return err
	}
	return write(output, f.result, rows)
}
