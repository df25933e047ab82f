package tpc

import (
	"os"
	"testing"
)

func TestTPCH(t *testing.T) { testAnswers(t, H, 0.01, 22) }

func TestTPCDS(t *testing.T) {
	if os.Getenv("CI") == "" && os.Getenv("FLOWD_TEST_PEERS") == "" {
		t.Skip("the smallest published answers are for a gigabyte of data: set FLOWD_TEST_PEERS=1")
	}
	testAnswers(t, DS, 1, 99)
}

func testAnswers(t *testing.T, suite Suite, scale float64, queries int) {
	data, err := suite.Generate(t.Context(), scale, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if len(data.Queries) != queries {
		t.Fatalf("got %d queries, want %d", len(data.Queries), queries)
	}
	session, err := data.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for _, query := range data.Queries {
		t.Run(query.Number, func(t *testing.T) {
			rows, err := session.Run(t.Context(), query.HiveQL())
			if err == nil {
				err = query.Check(rows)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}
