package engine

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

func TestRewritingATableLosesNoConcurrentInsert(t *testing.T) {
	const rounds = 12
	f := newFixture(t)
	f.prints("CREATE TABLE t (n INT)", "")
	var sessions sync.WaitGroup
	for _, statement := range []string{"INSERT INTO t VALUES (1);", "INSERT OVERWRITE TABLE t SELECT n FROM t;"} {
		sessions.Go(func() {
			if got := f.run(strings.Repeat(statement, rounds)); got.err != nil {
				t.Error(got.err)
			}
		})
	}
	sessions.Wait()
	f.prints("SELECT count(*) FROM t", fmt.Sprintln(rounds))
}
