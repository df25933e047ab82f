package settings

import (
	"errors"
	"strings"
	"testing"
)

func with(t *testing.T, pairs string) *Settings {
	t.Helper()
	s := New()
	for pair := range strings.FieldsSeq(pairs) {
		key, value, _ := strings.Cut(pair, "=")
		if err := s.Set(key, value); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func TestEnforces(t *testing.T) {
	for pairs, want := range map[string]bool{
		"":                                    false,
		"hive.mapred.mode=strict":             true,
		"hive.mapred.mode=STRICT":             false,
		"hive.strict.checks.large.query=TRUE": true,
		"hive.strict.checks.large.query=yes":  false,
		"hive.strict.checks.type.safety=true": false,
		"hive.strict.checks.large.query=true hive.mapred.mode=nonstrict":                false,
		"hive.strict.checks.large.query=true hive.strict.checks.orderby.no.limit=false": false,
		"hive.strict.checks.large.query=false hive.mapred.mode=strict":                  true,
	} {
		if got := with(t, pairs).Enforces(OrderByWithoutLimit); got != want {
			t.Errorf("%q: enforced = %v, want %v", pairs, got, want)
		}
	}
}

func TestOldAndNewNamesShareAValue(t *testing.T) {
	s := with(t, "mapreduce.job.reduces=4 mapred.reduce.tasks=1 mapred.output.compression.codec=Gz")
	if s.Int("mapreduce.job.reduces") != 1 || s.OutputCodec() != "" {
		t.Errorf("reducers %d, codec %q", s.Int("mapreduce.job.reduces"), s.OutputCodec())
	}
	if codec := with(t, "mapred.output.compression.codec=Gz hive.exec.compress.output=true").OutputCodec(); codec != "Gz" {
		t.Errorf("codec %q", codec)
	}
}

func TestRefusedValueChangesNothing(t *testing.T) {
	s := with(t, "hive.fetch.task.conversion=MINIMAL")
	if err := s.Set("hive.fetch.task.conversion", "sometimes"); !errors.Is(err, ErrInvalid) {
		t.Errorf("error %v", err)
	}
	if s.FetchConversion() != FetchMinimal {
		t.Errorf("conversion %q", s.FetchConversion())
	}
}

func TestUnknown(t *testing.T) {
	for key, want := range map[string]bool{
		"hive.exec.dynamic.partiton": true, "hive.exec.dynamic.partition": false, "hive.tez.container.size": false, "day": false,
	} {
		if Unknown(key) != want {
			t.Errorf("Unknown(%q) is not %v", key, want)
		}
	}
}
