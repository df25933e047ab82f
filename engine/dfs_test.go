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
