package functions

import (
	"slices"
	"sync"

	"flowd/engine/column"
	"flowd/engine/types"
)

// Short names for the types that signatures use most.
var (
	booleanType   = types.Of(types.Boolean)
	intType       = types.Of(types.Int)
	bigintType    = types.Of(types.BigInt)
	doubleType    = types.Of(types.Double)
	stringType    = types.Of(types.String)
	dateType      = types.Of(types.Date)
	timestampType = types.Of(types.Timestamp)
)

// map1 makes a kernel of a function of one value. NULL gives NULL, and so does a false result.
func map1[A, R column.Scalar](f func(A) (R, bool)) Kernel {
	return func(rows int, args []*column.Vector, out *column.Vector) error {
		a, results := column.Values[A](args[0]), column.Resize[R](out, rows)
		for i := range results {
			ok := !args[0].Nulls[i]
			if ok {
				results[i], ok = f(a[i])
			}
			out.Nulls[i] = !ok
		}
		return nil
	}
}

// map2 is map1 for two arguments.
func map2[A, B, R column.Scalar](f func(A, B) (R, bool)) Kernel {
	return func(rows int, args []*column.Vector, out *column.Vector) error {
		a, b, results := column.Values[A](args[0]), column.Values[B](args[1]), column.Resize[R](out, rows)
		for i := range results {
			ok := !args[0].Nulls[i] && !args[1].Nulls[i]
			if ok {
				results[i], ok = f(a[i], b[i])
			}
			out.Nulls[i] = !ok
		}
		return nil
	}
}

const largestKeptBuffer = 1 << 22

var textBuffers = sync.Pool{New: func() any { return new([]byte) }}

// mapText makes a kernel that prints a string for each row whose arguments are all set.
// The strings of a batch share one allocation.
func mapText(write func(dst []byte, args []*column.Vector, row int) ([]byte, bool)) Kernel {
	return func(rows int, args []*column.Vector, out *column.Vector) error {
		results, ends := column.Resize[string](out, rows), make([]int, rows)
		memory := textBuffers.Get().(*[]byte)
		buffer := (*memory)[:0]
		for i := range rows {
			ok := !anyNull(args, i)
			if ok {
				var longer []byte
				if longer, ok = write(buffer, args, i); ok {
					buffer = longer
				}
			}
			out.Nulls[i], ends[i] = !ok, len(buffer)
		}
		text, start := string(buffer), 0
		if cap(buffer) <= largestKeptBuffer {
			*memory = buffer
			textBuffers.Put(memory)
		}
		for i, end := range ends {
			results[i], start = text[start:end], end
		}
		return nil
	}
}

func anyNull(args []*column.Vector, row int) bool {
	for _, arg := range args {
		if arg.Nulls[row] {
			return true
		}
	}
	return false
}

// constant implements a call whose value is known when it is bound.
func constant(params []types.Type, value *column.Vector) Impl {
	return Impl{Params: params, Result: value.Type, SQL: Literal(value, 0), Kernel: func(rows int, _ []*column.Vector, out *column.Vector) error {
		out.AppendRepeated(value, 0, rows)
		return nil
	}}
}

func swapArguments(kernel Kernel) Kernel {
	return func(rows int, args []*column.Vector, out *column.Vector) error {
		return kernel(rows, []*column.Vector{args[1], args[0]}, out)
	}
}

// sameType makes the Params of a function that takes all its arguments in one type.
func sameType(t types.Type, count int) []types.Type { return slices.Repeat([]types.Type{t}, count) }
