package engine

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

// These are troubles that teams have reported with Hive.

// firstFile is the content of the first data file in a folder.
func (f *fixture) firstFile(folder string) string {
	f.t.Helper()
	files, err := f.config.FS.Glob(folder + "/[^._]*")
	if err != nil || len(files) == 0 {
		f.t.Fatalf("%s holds no file: %v", folder, err)
	}
	data, err := files[0].ReadFile()
	must(f.t, err)
	return string(data)
}

func TestDefaultFileFormat(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.prints(`CREATE TABLE a ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' AS SELECT 1 AS n, 'x' AS s;
		SET hive.default.fileformat=parquet; CREATE TABLE b AS SELECT 1 AS n`, "")
	if a, b := f.firstFile("/user/hive/warehouse/a"), f.firstFile("/user/hive/warehouse/b"); a != "1,x\n" || !strings.HasPrefix(b, "PAR1") {
		t.Errorf("a holds %q and b %.10q", a, b)
	}
}

func TestWordsThatBecameReserved(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.prints("CREATE TABLE k (`rows` INT, `range` STRING); INSERT INTO k VALUES (1, 'r')", "")
	if got := f.prints("SELECT rows, k.range, rows FROM k", "1\tr\t1\n").last().Warnings; len(got) != 1 || !strings.HasSuffix(got[0], "backticks: rows, range") {
		t.Errorf("the warnings are %q", got)
	}
	const keywords = "SELECT `rows`, if(true, DATE '2024-03-01', CAST(NULL AS DATE)), count(*) OVER (ORDER BY `range` ROWS 1 PRECEDING) FROM k"
	if got := f.prints(keywords, "1\t2024-03-01\t1\n").last().Warnings; len(got) > 0 {
		t.Errorf("the warnings are %q", got)
	}
}

func TestParallelRunsKeepTheirScratchTablesApart(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.prints("CREATE TABLE r (h INT) PARTITIONED BY (p INT)", "")
	var runs sync.WaitGroup
	for hour := 1; hour <= 2; hour++ {
		config := f.config
		config.Params = []Param{{Name: "h", Value: fmt.Sprint(hour)}}
		session, err := f.engine.NewSession(t.Context(), config)
		must(t, err)
		defer func() { must(t, session.Close()) }()
		must(t, runIn(t.Context(), session, "CREATE TEMPORARY TABLE s AS SELECT ${h} AS h").err)
		runs.Go(func() {
			if err := runIn(t.Context(), session, "INSERT OVERWRITE TABLE r PARTITION (p=${h}) SELECT h FROM s").err; err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	f.prints("SELECT * FROM r ORDER BY p", "1\t1\n2\t2\n")
}

func TestQuoteInAComment(t *testing.T) {
	t.Parallel()
	newFixture(t).prints("SELECT 'a;b' -- the owner's tag; keep\n;\nSELECT '--' AS dash", "a;b\n--\n")
}

func TestOverwriteClearsFilesThatTheCatalogForgot(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.prints(`CREATE EXTERNAL TABLE e (n INT) PARTITIONED BY (p STRING) LOCATION '/e';
		INSERT OVERWRITE TABLE e PARTITION (p='a') SELECT 1; ALTER TABLE e DROP PARTITION (p='a')`, "")
	if kept := f.firstFile("/e/p=a"); kept != "1\n" {
		t.Errorf("after the drop the file holds %q", kept)
	}
	f.write(f.engine.config.DataDir+"/fs/e/p=a/stray", "3\n")
	f.prints("INSERT OVERWRITE TABLE e PARTITION (p='a') SELECT 2; SELECT n FROM e", "2\n")
}

func TestAFilterThatMatchesNothingShowsInTheRecord(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.prints(`CREATE TABLE src (k INT) PARTITIONED BY (dt STRING); CREATE TABLE agg (k INT, n BIGINT);
		INSERT INTO src PARTITION (dt='20240301') VALUES (1)`, "")
	for day, want := range map[string]int{"2024-03-01": 0, "20240301": 1} {
		record := f.prints("INSERT INTO agg SELECT k, count(*) FROM src WHERE dt='"+day+"' GROUP BY k", "").last()
		if record.PartitionsRead != want || record.Rows != int64(want) {
			t.Errorf("%s: %d partitions read, %d rows written", day, record.PartitionsRead, record.Rows)
		}
	}
}

func TestStrictFindingsPointAtTheScriptAsWritten(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.config.Params = []Param{{Name: "t", Value: "sales_by_region"}}
	const query = "\nSELECT * FROM ${t} ORDER BY amount"
	lenient := f.prints("CREATE TABLE ${t} (amount INT);"+query, "").last()
	strict := f.fails("SET hive.mapred.mode=strict;"+query, "job.hql:2:20: ").last()
	for record, enforced := range map[*Record]bool{lenient: false, strict: true} {
		if got := record.Strict; len(got) != 1 || got[0].Line != 2 || got[0].Column != 20 || got[0].Enforced != enforced {
			t.Errorf("findings %+v", got)
		}
	}
}
