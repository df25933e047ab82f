package service_test

import (
	"fmt"
	"strings"
	"testing"

	"flowd/internal/service"
)

func TestSearchFindsTextAcrossTheEndsOfParts(t *testing.T) {
	s := newSite(t)
	const part = 1 << 20
	// The first is cut by the end of a part, and the second lies in a line that is longer than a part.
	log := strings.Repeat("abc\n", part/4-1) + "a Needle\n" + strings.Repeat("x", part-3) + "NEEDLE" + strings.Repeat("x", part) + "\nlast needle"
	id := s.submit(yaml(fmt.Sprintf("print: {shell: {command: [cat, %q]}}", s.folder("log", log)+"/log")))
	must(s.Wait(s.Context(), id))(t)

	matches, more, err := s.SearchLog(s.Context(), id, service.LogRequest{Step: "print"}, "neeDle")
	if len(matches) != 3 || more || err != nil {
		t.Fatalf("%d matches, more: %v, %v", len(matches), more, err)
	}
	for i, match := range matches {
		if match.Line != part/4+i || !strings.HasPrefix(log[match.Offset:], match.Text) || !strings.Contains(strings.ToLower(match.Text), "needle") {
			t.Errorf("match %d is %+v", i, match)
		}
	}
	if matches, more, err = s.SearchLog(s.Context(), id, service.LogRequest{Step: "print"}, "abc"); len(matches) != 200 || !more || err != nil {
		t.Errorf("%d matches, more: %v, %v", len(matches), more, err)
	}
}
