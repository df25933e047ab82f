package lineage

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var values = []string{"0", "03", "1", "3", "9", "10", "11", "19", "100", "105", "-1"}

func regions(t *rapid.T, label string) (region Region) {
	bound := rapid.SampledFrom(append([]string{"", "", ""}, values...))
	for _, key := range []string{"a", "b"} {
		r := Exactly(key, bound.Draw(t, label))
		if r.Numeric = rapid.Bool().Draw(t, "numeric"); rapid.Bool().Draw(t, "range") {
			r.To, r.AfterFrom, r.BeforeTo = bound.Draw(t, "to"), rapid.Bool().Draw(t, "after"), rapid.Bool().Draw(t, "before")
		}
		region = append(region, r)
	}
	return region
}

func TestRegionsWithAPartitionInCommonOverlapAndAreFoundByTheirStems(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, y := regions(t, "x"), regions(t, "y")
		found := slices.ContainsFunc(y.Stems(), func(stem string) bool {
			return strings.HasPrefix(stem, x.Stem()) || strings.HasPrefix(x.Stem(), stem)
		})
		for _, a := range values {
			for _, b := range values {
				if p := (Region{Exactly("a", a), Exactly("b", b)}); x.Overlaps(p) && y.Overlaps(p) && (!x.Overlaps(y) || !found) {
					t.Fatalf("%s is in %s (%q) and %s (%q)", p, x, x.Stem(), y, y.Stems())
				}
			}
		}
	})
}

func TestAHugeWriteIsEnclosed(t *testing.T) {
	var names []string
	for i := range 100_000 {
		names = append(names, fmt.Sprintf("dt=%05d/hr=%d", i/24, i%24))
	}
	access := Touched("default.t", Overwrite, names)
	if text, _ := json.Marshal(access); len(text) > 20_000 || access.Count != len(names) {
		t.Errorf("%d bytes for %d partitions", len(text), access.Count)
	}
	for i := 0; i < len(names); i += 97 {
		if !slices.ContainsFunc(access.Parts(), ParsePartition(names[i]).Overlaps) {
			t.Fatalf("%s is left out", names[i])
		}
	}
}

func TestMaskingWidensAndHides(t *testing.T) {
	accesses := []Access{
		Touched("default.t", Overwrite, []string{"dt=1/key=s3%2Fcret"}),
		{Mode: Read, Regions: []Region{{{Key: "key", From: "s3/cret"}}}, Filter: &Filter{Text: "key <> 's3/cret'"}, Last: "key=s3%2Fcret"},
	}
	masked := Masked(accesses, strings.NewReplacer("s3/cret", "***").Replace)
	if text, _ := json.Marshal(masked); strings.Contains(string(text), "cret") || masked[0].Parts()[0].String() != "dt=1" {
		t.Errorf("masked as %s", text)
	}
	if accesses[1].Regions[0][0].From != "s3/cret" {
		t.Error("the original was changed")
	}
}
