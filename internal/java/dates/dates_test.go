package dates

import (
	"errors"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func mustCompile(t *testing.T, pattern string) *Pattern {
	t.Helper()
	p, err := Compile(pattern)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestFormat(t *testing.T) {
	zone, _ := Zone("PST")
	at := time.Date(2024, 12, 30, 0, 4, 5, 67e6, zone)
	for pattern, want := range map[string]string{
		"yyyy-MM-dd'T'HH:mm:ss.SSSXXX": "2024-12-30T00:04:05.067-08:00",
		"YYYY ww W D F u":              "2025 01 5 365 5 1",
		"G yy MMM MMMM E EEEE":         "AD 24 Dec December Mon Monday",
		"h k K a 'o''clock' é":         "12 24 0 AM o'clock é",
		"z zzzz Z X":                   "PST Pacific Standard Time -0800 -08",
	} {
		if got := mustCompile(t, pattern).Format(at); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestParse(t *testing.T) {
	for _, c := range [][3]string{
		{"yyyyMMdd", "20240309", "2024-03-09 00:00:00"},
		{"yyyyMMdd", "2024-03-09", "2023-12-03 00:00:00"},
		{"yyyy-MM-dd", " 2024-2-31 and more", "2024-03-02 00:00:00"},
		{"YYYY-MM-dd", "2024-03-09", "2023-12-31 00:00:00"},
		{"d/MMM/yy h:mm a", "9/march/24 12:30 am", "2024-03-09 00:30:00"},
		{"yyyy D", "2024 69", "2024-03-09 00:00:00"},
		{"yyyy w E", "2024 10 Sat", "2024-03-09 00:00:00"},
		{"HH:mm Z", "10:00 +0230", "1970-01-01 07:30:00"},
		{"HH:mm z", "10:00 PDT", "1970-01-01 17:00:00"},
		{"HH:mmXXX", "10:00-01:00", "1970-01-01 11:00:00"},
		{"yyyy-MM-dd", "2024/03/09", ""},
		{"yyyy-MM-dd HH", "2024-03-09", ""},
	} {
		got := ""
		if millis, ok := mustCompile(t, c[0]).Parse(c[1], time.UTC); ok {
			got = time.UnixMilli(millis).UTC().Format(time.DateTime)
		}
		if got != c[2] {
			t.Errorf("%q as %s: got %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func TestParseUndoesFormat(t *testing.T) {
	p := mustCompile(t, "G yyyy-MM-dd HH:mm:ss.SSS Z")
	zone, _ := Zone("Europe/Berlin")
	rapid.Check(t, func(t *rapid.T) {
		millis := rapid.Int64Range(-1e14, 1e15).Draw(t, "millis")
		text := string(p.Append(nil, millis, zone))
		if got, ok := p.Parse(text, time.UTC); !ok || got != millis {
			t.Fatalf("%s reads as %d", text, got)
		}
	})
}

func TestZone(t *testing.T) {
	for id, want := range map[string]int64{"GMT+8": 28800, "GMT-0530": -19800, "IST": 19800, "Universal": 0, "Asia/Tokyo": 32400} {
		if zone, ok := Zone(id); !ok || Offset(0, zone) != want {
			t.Errorf("%s: got %v, %v", id, zone, ok)
		}
	}
	for _, id := range []string{"", "Local", "No/Where", "GMT+24", "UTC+1", "../zoneinfo/UTC"} {
		if zone, ok := Zone(id); ok || zone != time.UTC {
			t.Errorf("%q: got %v", id, zone)
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for _, pattern := range []string{"yyyy-MM-ddTHH", "'open", "XXXX"} {
		if _, err := Compile(pattern); !errors.Is(err, ErrPattern) {
			t.Errorf("%s: got %v", pattern, err)
		}
	}
}
