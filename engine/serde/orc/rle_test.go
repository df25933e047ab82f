package orc

import (
	"bytes"
	"slices"
	"testing"
)

// Our writer uses only some kinds of run, so the others are spelled out here.
func TestEveryKindOfRun(t *testing.T) {
	for _, c := range []struct {
		name    string
		decode  func(*runReader) []int64
		signed  bool
		encoded []byte
		want    []int64
	}{
		{"version 1 series", decodeV1, true, []byte{1, 0xfe, 3}, []int64{-2, -4, -6, -8}},
		{"version 1 literals", decodeV1, false, []byte{0xfe, 0x80, 1, 5}, []int64{128, 5}},
		{"short repeat", decodeV2, true, []byte{0b00_001_001, 1, 1}, []int64{-129, -129, -129, -129}},
		{"falling deltas", decodeV2, false, []byte{0b11_00011_0, 3, 50, 1, 0x2f}, []int64{50, 49, 47, 32}},
		{
			// Four-bit offsets from -5; the third gets the four-bit patch 9 after a gap of two.
			"patched", decodeV2, true, []byte{0b10_00011_0, 3, 0b000_00011, 0b011_00001, 0x85, 0x01, 0x23, 0x29},
			[]int64{-5, -4, 0x92 - 5, -2},
		},
	} {
		var faults faults
		file := &File{content: bytes.NewReader(c.encoded)}
		got := newRunReader(file.stream(0, int64(len(c.encoded)), &faults), c.decode, c.signed).appendTo(nil, len(c.want))
		if faults.err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v and the error %v, want %v", c.name, got, faults.err, c.want)
		}
	}
}
