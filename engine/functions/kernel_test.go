package functions

import (
	"math"
	"slices"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"flowd/engine/column"
	"flowd/engine/types"
)

func vectorOf[T column.Scalar](t types.Type, values ...T) *column.Vector {
	v := column.New(t)
	copy(column.Resize[T](v, len(values)), values)
	v.AppendNull()
	return v
}

// samples are awkward values of several types. Each vector ends with a NULL.
func samples() []*column.Vector {
	texts := vectorOf(stringType, "", "a", "a😀b", "é,b:1", "%s %5d", "#,##0.0E0", "2024-02-30", "(a)|", "$1", "$.a[*]", `{"a":[1.50,"\ud83d"]}`,
		"<a b='c'>1</a>", "//@b", "http://u@[::1]:8/p?a=1", "QUERY", "UTF-16", "yyyy G z", "0123456789abcdef", "MM")
	lists := column.New(types.ArrayOf(stringType))
	for _, count := range []int{0, 2, texts.Len()} {
		lists.Children[0].AppendRange(texts, 0, count)
		lists.EndRow()
	}
	lists.AppendNull()
	largest := types.PowerOfTen(types.MaxPrecision).Add(types.Int128Of(-1))
	return []*column.Vector{
		texts, texts, texts, lists, column.Null(types.Type{}),
		vectorOf[int64](intType, 0, 1, 2, -1, 16, -50, 300, math.MinInt32),
		vectorOf[int64](bigintType, 0, 3, math.MinInt64),
		vectorOf[int64](booleanType, 0, 1),
		vectorOf(doubleType, 0, -2.5, 1e300, 5e-324, math.NaN(), math.Inf(-1)),
		vectorOf(types.DecimalOf(types.MaxPrecision, 2), types.Int128{}, types.Int128Of(-250), largest),
		vectorOf(binaryType, "", "\xff\x00", "0123456789abcdef"),
		vectorOf[int64](dateType, 0, -719164, 2932896),
		vectorOf(timestampType, types.Time{Seconds: -1, Nanos: 5}, types.Time{Seconds: 253402300799}),
	}
}

// TestKernelsKeepTheirContract checks that a batch gives what its rows give one by one, in valid strings.
func TestKernelsKeepTheirContract(t *testing.T) {
	env, all := &Env{Now: time.Unix(0, 0), Zone: time.UTC}, samples()
	rapid.Check(t, func(t *rapid.T) {
		const rows = 3
		for _, f := range slices.Concat(groups()...) {
			bind := f.Scalar
			if f.Generator != nil {
				bind = f.Generator
			}
			call, count := Call{Name: f.Name, Env: env}, rapid.IntRange(f.MinArgs, f.MinArgs+2).Draw(t, f.Name)
			if bind == nil || f.CheckCount(count) != nil {
				continue
			}
			var args []*column.Vector
			for range count {
				sample := rapid.SampledFrom(all).Draw(t, "type")
				arg := column.New(sample.Type)
				for range rows {
					arg.AppendFrom(sample, rapid.IntRange(0, sample.Len()-1).Draw(t, "value"))
				}
				args, call.Args = append(args, arg), append(call.Args, Arg{Type: arg.Type})
			}
			if impl, err := bind(call); err == nil && impl.Kernel != nil && !impl.Volatile {
				checkKernel(t, call, impl, args, rows)
			}
		}
	})
}

func checkKernel(t *rapid.T, call Call, impl Impl, args []*column.Vector, rows int) {
	run := func(start, end int) (*column.Vector, error) {
		cast := make([]*column.Vector, len(args))
		for i, arg := range args {
			part := column.New(arg.Type)
			part.AppendRange(arg, start, end)
			conversion, err := Cast(arg.Type, impl.Params[i], call.Env)
			if cast[i] = column.New(impl.Params[i]); err != nil || conversion.Kernel(end-start, []*column.Vector{part}, cast[i]) != nil {
				return nil, ErrArgumentType
			}
		}
		out := column.New(impl.Result)
		return out, impl.Kernel(end-start, cast, out)
	}
	batch, err := run(0, rows)
	if err != nil {
		return
	} else if batch.Len() != rows {
		t.Fatalf("%s%v gave %d rows for %d", call.Name, call.Types(), batch.Len(), rows)
	}
	for i := range rows {
		text := batch.Text(i)
		if alone, err := run(i, i+1); err != nil || alone.Text(0) != text {
			t.Fatalf("%s%v gave %q in a batch, and something else alone: %v", call.Name, call.Types(), text, err)
		}
		if !impl.Result.Contains(types.Binary) && !utf8.ValidString(text) {
			t.Fatalf("%s%v gave invalid UTF-8: %q", call.Name, call.Types(), text)
		}
	}
}

func TestRoundingAgreesWithItsDigits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unscaled := types.Int128Of(rapid.Int64Range(-1e9, 1e9).Draw(t, "digits") * 5)
		scale, places := rapid.IntRange(0, 8).Draw(t, "scale"), rapid.IntRange(0, 8).Draw(t, "places")
		mode := rounding(rapid.IntRange(0, int(halfEven)).Draw(t, "mode"))
		want := types.DecimalToFloat(dropDigits(unscaled, scale-places, mode), min(scale, places), 64)
		if got := roundFloat(types.DecimalToFloat(unscaled, scale, 64), places, mode); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestFunctionsUseTheSessionsZone(t *testing.T) {
	env := &Env{Now: time.Unix(0, 5e6+7), Zone: time.FixedZone("", -3600)}
	for _, c := range []struct {
		name, want string
		args       []*column.Vector
	}{
		{"current_timestamp", "1969-12-31 23:00:00.005", nil},
		{"current_date", "1969-12-31", nil},
		{"unix_timestamp", "3600", []*column.Vector{column.Of(stringType, "1970-01-01 00:00:00")}},
		{"from_unixtime", "1969-12-31 23:00:00", []*column.Vector{column.Of(bigintType, int64(0))}},
		{"date_format", "00 -0100", []*column.Vector{column.Of(stringType, "2024-01-01"), column.Of(stringType, "HH Z")}},
	} {
		call := Call{Name: c.name, Env: env}
		for _, arg := range c.args {
			call.Args = append(call.Args, Arg{Type: arg.Type, Const: arg})
		}
		f, _ := Lookup(c.name)
		impl, err := f.Scalar(call)
		out := column.New(impl.Result)
		if err != nil || impl.Kernel(1, c.args, out) != nil || out.Text(0) != c.want {
			t.Errorf("%s: got %+v, %v; want %s", c.name, out, err, c.want)
		}
	}
}
