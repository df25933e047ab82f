package types

import (
	"math/big"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func drawDecimal(t *rapid.T, label string) Int128 {
	n := Int128{Low: rapid.Uint64().Draw(t, label), High: rapid.Int64Range(-1<<62, 1<<62).Draw(t, label)}
	return DropDigits(n, rapid.IntRange(0, MaxPrecision).Draw(t, label))
}

func TestInt128AgreesWithBigInt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawDecimal(t, "a"), drawDecimal(t, "b")
		want, wantOK := Int128FromBig(new(big.Int).Mul(a.Big(), b.Big()))
		if got, ok := a.Mul(b); ok != wantOK || ok && got != want {
			t.Fatalf("%v * %v = %v, %v", a.Big(), b.Big(), got.Big(), ok)
		}
	})
}

func TestParsingADecimalRoundsAsRescalingDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, scale := drawDecimal(t, "n"), rapid.IntRange(0, MaxPrecision).Draw(t, "scale")
		precision := rapid.IntRange(1, MaxPrecision).Draw(t, "precision")
		target := DecimalOf(precision, rapid.IntRange(0, precision).Draw(t, "target scale"))
		text := string(AppendDecimal(nil, n, scale))
		want, wantOK := Rescale(n, scale, target)
		if got, ok := ParseDecimal(text, target); ok != wantOK || ok && got != want {
			t.Fatalf("%s as %s: got %v, %v; want %v, %v", text, target, got.Big(), ok, want.Big(), wantOK)
		}
	})
}

func TestCalendar(t *testing.T) {
	if gap := DaysOf(1582, 10, 15) - DaysOf(1582, 10, 4); gap != 1 {
		t.Errorf("the change of calendar takes %d days", gap)
	}
	rapid.Check(t, func(t *rapid.T) {
		date := rapid.Int64Range(-800_000, 3_000_000).Draw(t, "date")
		year, month, day := Civil(date)
		if back := DaysOf(year, month, day); back != date {
			t.Fatalf("%d came back as %d", date, back)
		}
		want := time.Unix(date*SecondsPerDay, 0).UTC().Format(time.DateOnly)
		if got := string(AppendDate(nil, date)); date >= DaysOf(1582, 10, 15) && got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestTimeKeepsNanosecondsAtAnyDate(t *testing.T) {
	for _, text := range []string{"0001-01-01 00:00:00.000000001", "1969-12-31 23:59:59.5", "9999-12-31 23:59:59.999999999"} {
		parsed, ok := ParseTimestamp(text)
		if got := string(AppendTimestamp(nil, TimeFromNanos(parsed.TotalNanos()))); !ok || got != text {
			t.Errorf("%s came back as %s", text, got)
		}
	}
}
