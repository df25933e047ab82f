package sqoop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"flowd/actions/sqoop/command"
	"flowd/workflow/scheduler"
)

const createJob = "job --create daily/pets -- import DB --table pets --target-dir /out --incremental append --check-column id "

func TestSavedJob(t *testing.T) {
	onBoth(t, pets, func(s *site) {
		s.run(createJob + "--last-value 1")
		s.fails(createJob, "already exists")
		s.equal(fmt.Sprint(s.run("job --exec daily/pets --meta-connect jdbc:hsqldb:hsql://127.0.0.1:1/sqoop").outputs), "map[last_value:3 rows:2]")
		s.sql("DELETE FROM pets")
		s.equal(fmt.Sprint(s.run("job -exec daily/pets").outputs), "map[last_value:3 rows:0]")
		s.sql("INSERT INTO pets VALUES (2, 'old', 1), (4, 'new', 1)")
		s.fails("job --exec daily/pets -- --map-column-java name=Long", "not a valid Long")
		s.fails("job --exec daily/pets -- --last-value '0 OR 1=1'", "is not a number")
		s.contains(s.run("job --show daily/pets").log, "incremental.last.value = 3", "--password ***")

		var runs sync.WaitGroup
		for range 3 {
			runs.Go(func() {
				if err := s.make(s.Context(), s.attempt("job --exec daily/pets")).err; err != nil {
					s.Error(err)
				}
			})
		}
		runs.Wait()
		s.equal(s.names("out")+s.read("out/part-m-00001"), "_SUCCESS part-m-00000 part-m-000014,new,1.00\n")
		s.equal(s.run("job --list").log, "Available jobs:\n  daily/pets\n")
		s.run("job --delete daily/pets")
		s.equal(s.run("job --list").log, "Available jobs:\n")
	})
}

func TestLastModifiedWithMerge(t *testing.T) {
	onBoth(t, `CREATE TABLE t (id INT, name TEXT, changed TIMESTAMP NULL);
		INSERT INTO t VALUES (1, NULL, '2020-01-01'), (2, 'old', '2020-01-01'), (4, 'later', '2037-01-01');
		CREATE TABLE twin (id INT, name TEXT)`, func(s *site) {
		formats := []string{"textfile", "avrodatafile", "parquetfile"}
		line := func(format string) string {
			return "import DB --table t --columns id,name --incremental lastmodified --check-column changed --target-dir /" + format + " --as-" + format
		}
		for _, format := range formats {
			next := s.run(line(format)).outputs[lastValueOutput]
			s.fails(line(format), "--merge-key or --append is required")
			s.equal(s.run(line(format) + " --append --last-value '" + next + "'").outputs[rowsOutput], "0")
		}
		s.sql("UPDATE t SET name = 'new', changed = '2021-01-01' WHERE id = 2; INSERT INTO t VALUES (3, 'added', '2021-01-01')")
		for _, format := range formats {
			s.equal(s.run(line(format) + " --merge-key id --last-value '2021-01-01 00:00:00'").outputs[rowsOutput], "2")
			s.sql("DELETE FROM twin")
			s.run("export DB --table twin --export-dir /" + format)
			s.equal(s.sql("SELECT * FROM twin ORDER BY id"), "1\tNULL\n2\tnew\n3\tadded")
		}
		s.equal(s.names("textfile"), "_SUCCESS part-r-00000")
	})
}

// interrupted leaves what a crash would, in a saved job's import that has staged its rows and then taken some of the
// steps that publish them.
func (s *site) interrupted(steps int) *scheduler.Attempt {
	attempt := s.attempt("job --exec daily/pets")
	t, state := s.action.newTask(attempt), s.action.state
	job, err := state.settledJob(s.Context(), "daily/pets")
	s.check(err)
	job.Runner, t.journal.Job = attempt.ID, "daily/pets"
	s.check(writeJSON(state.jobFile("daily/pets"), job))
	options, err := command.Parse(job.Line.With(command.Line{"--last-value", job.LastValue}))
	s.check(err)
	out, err := t.newOutput(options)
	s.check(err)
	t.journal.Publication, _, err = t.destination(options, "")
	s.check(errors.Join(err, state.save(t.journal)))
	_, err = t.stage(s.Context(), options, out, false)
	s.check(err)
	for _, step := range []func() error{
		func() error { return state.enter(t.journal, publishing) },
		func() error { return state.apply(s.Context(), t.journal) },
		func() error { return state.advance(t.journal) },
		func() error { return state.enter(t.journal, done) },
	}[:steps] {
		s.check(step())
	}
	return attempt
}

func TestCrashDuringAnImportLosesAndRepeatsNothing(t *testing.T) {
	for name, options := range map[string]string{"files": "", "hive": "--hive-import --fields-terminated-by ,"} {
		t.Run(name, func(t *testing.T) {
			s := withDatabase(t, postgres, "CREATE TABLE pets (id SERIAL)")
			s.run(createJob + options)
			const rounds = 10
			for round := range rounds {
				s.sql("INSERT INTO pets DEFAULT VALUES")
				attempt := s.interrupted(round / 2)
				if round%2 == 1 { // another run gets there before the recovery
					s.run("job --exec daily/pets")
				}
				result, err := s.action.Recover(s.Context(), attempt)
				s.check(err)
				s.equal(result.Outputs[lastValueOutput], fmt.Sprint(round+1))
				s.action.Release(attempt, true)
				if strings.Contains(s.names("")+s.names("out"), ".sqoop") {
					t.Errorf("round %d leaves its stage", round)
				}
			}
			s.equal(s.hive(`CREATE EXTERNAL TABLE IF NOT EXISTS pets (id INT) LOCATION '/out'; SELECT count(*), count(DISTINCT id) FROM pets`), "10\t10")
		})
	}
}

func TestCrashBetweenTheRenamesOfAReplacement(t *testing.T) {
	s := newSite(t)
	s.write(".stage/old/part-m-00000", "old")
	s.write(".stage/new/part-m-00000", "new")
	attempt := s.attempt("import")
	s.check(s.action.state.save(&journal{Attempt: attempt.ID, Phase: publishing, Publication: &publication{
		Move: replace, Stage: s.files.BuiltinPath("/.stage"), Target: s.files.BuiltinPath("/out"), File: "part-m-00000",
	}}))
	_, err := s.action.Recover(s.Context(), attempt)
	s.check(err)
	s.equal(s.names("")+s.read("out/part-m-00000"), "outnew")
}

// await polls the server, which announces nothing, until so many of its sessions run a statement that naps.
func (s *site) await(count string) {
	s.Helper()
	sql := "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
	if s.server.Product == "mysql" {
		sql = "SELECT count(*) FROM information_schema.processlist WHERE db = database() AND state = 'User sleep'"
	}
	for deadline := time.Now().Add(time.Minute); s.sql(sql) != count; {
		if time.Now().After(deadline) {
			s.Fatalf("%s never gave %s", sql, count)
		}
	}
}

// stopped starts an attempt, waits for its statement to nap, calls meanwhile, and stops it.
func (s *site) stopped(attempt *scheduler.Attempt, cause error, meanwhile func()) {
	ctx, stop := context.WithCancelCause(s.Context())
	ended := make(chan error, 1)
	go func() { ended <- s.make(ctx, attempt).err }()
	s.await("1")
	meanwhile()
	stop(cause)
	if err := <-ended; !errors.Is(err, cause) {
		s.Errorf("ended with %v", err)
	}
	s.await("0")
}

func TestKillCancelsTheQuery(t *testing.T) {
	onBoth(t, pets, func(s *site) {
		nap := map[string]string{"mysql": "sleep(600) = 0", "postgresql": "pg_sleep(600) IS NOT NULL"}[s.server.Product]
		for _, format := range []string{"textfile", "parquetfile"} {
			s.stopped(s.attempt("import DB --table pets --target-dir /out --where '"+nap+"' --as-"+format), scheduler.ErrKilled, func() {
				if slices.Contains(strings.Fields(s.names("")), "out") {
					s.Error("the target shows early")
				}
			})
			s.equal(s.names(""), "")
		}
	})
}

func TestInterruptedExport(t *testing.T) {
	onBoth(t, pets, func(s *site) {
		create, drop := "CREATE TRIGGER nap BEFORE INSERT ON pets FOR EACH ROW SET @x = sleep(600 * (NEW.id = 5))", "DROP TRIGGER nap"
		if s.server.Product == "postgresql" {
			create, drop = `CREATE FUNCTION nap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); RETURN NEW; END';
				CREATE TRIGGER nap BEFORE INSERT ON pets FOR EACH ROW WHEN (NEW.id = 5) EXECUTE FUNCTION nap()`, drop+" ON pets"
		}
		s.sql(create)
		s.write("in/a", "4,a,1\n")
		s.write("in/b", "5,b,1\n")
		attempt := s.attempt("export DB --table pets --export-dir /in")
		s.stopped(attempt, scheduler.ErrShutdown, func() {
			// The journal is now as a crash would leave it.
			if _, err := s.action.Recover(s.Context(), attempt); !errors.Is(err, scheduler.ErrOutcomeUnknown) {
				s.Errorf("recovery gives %v", err)
			}
		})
		s.sql(drop)
		s.equal(s.sql("SELECT count(*) FROM pets"), "3")
		for range 2 { // an orderly shutdown has rolled back, so the export begins again, once
			_, err := s.action.Recover(s.Context(), attempt)
			s.check(err)
			s.equal(s.sql("SELECT count(*) FROM pets"), "5")
		}
		s.action.Release(attempt, true)
		if _, err := os.Stat(s.action.state.journalFile(attempt.ID)); err == nil {
			s.Error("the journal stays")
		}
	})
}
