package number

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestFormat(t *testing.T) {
	for want, f := range map[string]float64{
		"1.0": 1, "9999999.0": 9999999, "1.0E7": 1e7, "0.001": 0.001, "1.0E-4": 1e-4, "1.5E-100": 1.5e-100,
		"4.9E-324": 5e-324, "-Infinity": math.Inf(-1), "-0.0": math.Copysign(0, -1), "1.0E100": 1e100,
	} {
		if got := Format(f, 64); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]float64{"\t1.5\n": 1.5, "5.": 5, ".5": .5, "1e2d": 100, "1e999": math.Inf(1), "0x1p3": 8} {
		if got, ok := Parse(text, 64); !ok || got != want {
			t.Errorf("%q: got %v, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "inf", "nan", "infinity", "1_0", "0x10", "1.5x", "d", ".", "-"} {
		if got, ok := Parse(text, 64); ok {
			t.Errorf("%q parsed as %v", text, got)
		}
	}
}

func TestFormatRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.Float64().Draw(t, "f")
		if got, ok := Parse(Format(f, 64), 64); !ok || got != f {
			t.Fatalf("%v came back as %v", f, got)
		}
	})
}
