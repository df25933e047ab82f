package engine

import "testing"

func TestFileShell(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.prints(`SET hivevar:out=/data/out; INSERT OVERWRITE DIRECTORY '${out}' SELECT 'a b';
		dfs -mkdir -p /data/kept; dfs -mv ${out}/* /data/kept; !hadoop fs -touchz /data/kept/_SUCCESS;
		DFS -cat /data/kept/0*; !hdfs dfs -ls -C /data/kept`, "a b\n/data/kept/000000_0\n/data/kept/_SUCCESS\n")
	f.fails("dfs -rm /data/nope", "exit code = 1", "No such file or directory")
	f.fails("dfs -test -e /data/nope", "exit code = 1")
	f.fails("dfs -rm -r /data/${typo}", "Unresolved variable")
}

func TestAResumedScriptRepeatsNoFileCommand(t *testing.T) {
	t.Parallel()
	const script = "dfs -rm -r -f /data/out; INSERT OVERWRITE DIRECTORY '/data/out' SELECT 1; SELECT * FROM late; dfs -cat /data/out/*"
	f := newFixture(t)
	other := *f
	f.config.Journal = "step"
	f.fails(script, "Table not found")
	other.prints("CREATE TABLE late (n INT)", "")
	f.prints(script, "1\n")
}

func TestCompilingRunsNoFileCommand(t *testing.T) {
	t.Parallel()
	compiler, err := NewCompiler(t.Context(), "", "")
	must(t, err)
	defer func() { must(t, compiler.Close()) }()
	results, err := compiler.Compile(t.Context(), Unit{Scripts: []Script{{Text: "dfs -ls -C /; !hadoop fs -rm /nope; !hdfs dfs -rm /nope"}}})
	must(t, err)
	if len(results) != 3 {
		t.Fatalf("%d statements were compiled", len(results))
	}
	for _, result := range results {
		if len(result.Notes) > 0 || result.Record.Rows > 0 {
			t.Errorf("%s was run: %+v", result.Record.Text, result)
		}
	}
}
