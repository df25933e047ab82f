package serde_test

import (
	"fmt"
	"math"
	"math/rand/v2"

	"flowd/engine/column"
	"flowd/engine/types"
)

// sampler makes rows that every format can hold. It changes its manner every so often,
// so that encoders meet runs, series, outliers, few distinct values and long stretches of NULL.
type sampler struct {
	*rand.Rand
	manners map[*column.Vector]*manner
}

type manner struct {
	left, kind, bits int
	nulls            float64
	last             int64
}

func sample(seed uint64, columns []types.Field, rows int) []*column.Vector {
	s := sampler{rand.New(rand.NewPCG(seed, 1)), map[*column.Vector]*manner{}}
	batch := column.NewBatch(columns)
	for _, v := range batch {
		for range rows {
			s.add(v, true)
		}
	}
	return batch
}

func (s sampler) add(v *column.Vector, nullable bool) {
	m := s.manners[v]
	if m == nil || m.left == 0 {
		m = &manner{left: 1 + s.IntN(1<<s.IntN(11)), kind: s.IntN(6), bits: 1 + s.IntN(64), nulls: []float64{0, 0, 0, 0.2, 0.2, 1}[s.IntN(6)]}
		m.last, s.manners[v] = types.Wrap(int64(s.Uint64()), m.bits), m
	}
	if m.left--; nullable && s.Float64() < m.nulls {
		v.AppendNull()
		return
	}
	if !v.Type.IsComplex() {
		s.addPrimitive(v, s.number(m))
		return
	}
	for i := range map[bool]int{true: 1, false: s.IntN(4)}[v.Type.Kind == types.Struct] {
		for part, child := range v.Children {
			if v.Type.Kind == types.Map && part == 0 {
				child.AppendString("abc"[i : i+1]) // in the order of Java's hash too
			} else {
				s.add(child, true)
			}
		}
	}
	v.EndRow()
}

func (s sampler) number(m *manner) int64 {
	switch m.kind {
	case 0:
	case 1:
		m.last -= 3
	case 2:
		m.last += s.Int64N(100)
	case 3:
		if s.IntN(40) == 0 {
			return 1<<20 + s.Int64N(1<<20)
		}
		return s.Int64N(100) - 20
	case 4:
		return []int64{math.MinInt64, math.MaxInt64, 0, -1}[s.IntN(4)]
	default:
		return types.Wrap(int64(s.Uint64()), m.bits)
	}
	return m.last
}

func (s sampler) addPrimitive(v *column.Vector, n int64) {
	switch t := v.Type; t.Kind {
	case types.Boolean:
		v.AppendInt(n & 1)
	case types.Float, types.Double:
		v.AppendFloat(float64(n%10000) / 8)
	case types.Decimal:
		wide, _ := types.Int128Of(n).Mul(types.Int128Of(n>>1 | 1).Abs())
		for !t.Holds(wide) {
			wide = types.DropDigits(wide, 3)
		}
		v.AppendDecimal(wide)
	case types.Date:
		v.AppendInt(n % 100_000)
	case types.Timestamp:
		v.AppendTime(types.Time{Seconds: n % 1_000_000_000 * 4, Nanos: int32(uint64(n) % 1000 * 1_000_000)})
	case types.String, types.Varchar, types.Char:
		v.AppendString(types.FitText(fmt.Sprintf("é%x 😀", n), t))
	case types.Binary:
		v.AppendString(fmt.Sprintf("\xff\x00%d", n%1000))
	default:
		v.AppendInt(types.Wrap(n, t.Bits()))
	}
}
