package actions_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flowd/actions/distcp"
	"flowd/actions/fs"
	"flowd/internal/vfs"
	"flowd/workflow"
	"flowd/workflow/scheduler"
)

func fsXML(commands string) string {
	return "<fs><name-node>hdfs://nn</name-node>" + commands + "</fs>"
}

func TestFS(t *testing.T) {
	s := newSite(t, "", "nn/in/a.txt", "a", "nn/in/b.txt", "b", "nn/in/c.csv", "c", "nn/old/x", "x", "nn/tmp1/y", "y")
	s.succeeds(fsXML(`<mkdir path="/out/day"/><move source="/in/*.txt" target="/out/day"/><move source="hdfs://nn/in/c.csv" target="/out/d"/>
		<touchz path="/out/new/_SUCCESS"/><touchz path="/out/new/_SUCCESS"/><delete path="/tmp[0-9]"/><delete path="/missing"/>
		<delete path="/old" skip-trash="false"/><setrep path="/out/d" replication-factor="2"/>`))
	s.holds("nn/out", "d=c day/a.txt=a day/b.txt=b new/_SUCCESS=")
	s.write("nn/old/x", "again")
	s.succeeds(`fs: [{delete: /old, trash: true}]`)
	trashed, _ := filepath.Glob(s.path("nn/user/*/.Trash/*/old/x"))
	if left, _ := filepath.Glob(s.path("nn/*")); len(trashed) != 2 || len(left) != 3 {
		t.Errorf("the trash has %v, and the mount %v", trashed, left)
	}
	for commands, code := range map[string]string{
		`<mkdir path="out"/>`:                                 "FS011",
		`<mkdir path="/out/d/e"/>`:                            "FS004",
		`<delete path="hdfs://other/x"/>`:                     "FS005",
		`<delete path="/*"/>`:                                 "FS014",
		`<delete path="/"/>`:                                  "FS014",
		`<move source="/nope" target="/out"/>`:                "FS006",
		`<move source="/out/d" target="hdfs://backup/d"/>`:    "FS007",
		`<move source="/out/d" target="/out/day/a.txt"/>`:     "FS008",
		`<move source="/out/d" target="/no/folder"/>`:         "FS008",
		`<move source="/out/day/*" target="/out/one"/>`:       "FS012",
		`<chmod path="/nope*" permissions="755"/>`:            "FS009",
		`<chmod path="/out" permissions="rwx"/>`:              "FS010",
		`<chgrp path="/out" group="no-such-group-anywhere"/>`: "JA018",
		`<touchz path="/out/d"/>`:                             "JA018",
	} {
		s.fails(fsXML(commands), code, "workflow.xml:1")
	}
	s.fails(`<fs><mkdir path="/out/x"/></fs>`, "FS001")
	s.holds("nn/out", "d=c day/a.txt=a day/b.txt=b new/_SUCCESS=")
}

func TestChmodDepth(t *testing.T) {
	s := newSite(t, "", "nn/d/sub/f", "")
	for _, c := range [][2]string{
		{`permissions="700"><recursive/></chmod>`, "drwx------ drwx------ -rwx------"},
		{`permissions="-rwxr-x--t"/>`, "dtrwxr-x--x dtrwxr-x--x -rwx------"},
		{`permissions="755" dir-files="false"><recursive/></chmod>`, "drwxr-xr-x dtrwxr-x--x -rwx------"},
	} {
		s.succeeds(fsXML(`<chmod path="/d" ` + c[0]))
		var modes []string
		for _, name := range []string{"nn/d", "nn/d/sub", "nn/d/sub/f"} {
			info, err := os.Stat(s.path(name))
			check(t, err)
			modes = append(modes, info.Mode().String())
		}
		s.equal(strings.Join(modes, " "), c[1])
	}
}

func TestDistCp(t *testing.T) {
	for _, c := range []struct{ options, from, to, want string }{
		{"", "/src", "new", "new/a=1 new/sub/b=2 old/a=0 old/z=9"},
		{"-atomic, -m, 4, -pb", "/src", "new", "new/a=1 new/sub/b=2 old/a=0 old/z=9"},
		{"", "/src", "old", "old/a=0 old/src/a=1 old/src/sub/b=2 old/z=9"},
		{"", "/src/*", "old", "old/a=0 old/sub/b=2 old/z=9"},
		{"-update", "/src", "old", "old/a=1 old/sub/b=2 old/z=9"},
		{"-update, -skipcrccheck", "/src", "old", "old/a=0 old/sub/b=2 old/z=9"},
		{"-overwrite, -delete, -Da=b", "/src", "old", "old/a=1 old/sub/b=2"},
		{"-update", "/src/a", "old/z", "old/a=0 old/z=1"},
		{"", "/src/a, /src/sub", "new", "new/a=1 new/sub/b=2 old/a=0 old/z=9"},
		{"-f", "/list", "new", "new/a=1 new/b=2 old/a=0 old/z=9"},
	} {
		t.Run(c.options+c.from+c.to, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, "", "nn/src/a", "1", "nn/src/sub/b", "2", "backup/old/a", "0", "backup/old/z", "9", "nn/list", "\ufeff/src/a\r\n\r\n/src/sub/b \r\n")
			s.succeeds(`distcp: {options: [` + c.options + `], from: [` + c.from + `], to: "hdfs://backup/` + c.to + `"}`)
			s.holds("backup", c.want)
		})
	}
	s := newSite(t, "", "nn/src/a", "1", "nn/src/sub/a", "2")
	s.fails(`distcp: {from: /nope, to: /x}`, "JA008", "/nope")
	s.fails(`distcp: {options: -diff, from: /src, to: /x}`, "JA018", `"-diff" is not supported`)
	s.fails(`distcp: {from: /src, to: /src/in}`, "JA018", "overlap")
	s.fails(`distcp: {options: [-update, -delete], from: /src/sub, to: /src}`, "JA018", "overlap")
	s.fails(`distcp: {from: [/src/a, /src/sub/a], to: /x}`, "JA018", "would both be copied")
	s.fails(`distcp: {from: /src, to: "s3a://bucket/x"}`, "JA018", "--mount s3a://bucket=DIR")
	s.holds("nn", "src/a=1 src/sub/a=2")
}

// crasher keeps the external id, and stops the attempt just before or after the nth is stored.
type crasher struct {
	scheduler.Reporter
	stored string
	left   int
}

var errCrash = errors.New("crash")

func (c *crasher) SetExternalID(id string) error {
	if c.left--; c.left == 0 {
		return errCrash
	}
	c.stored = id
	if c.left--; c.left == 0 {
		return errCrash
	}
	return nil
}

func TestFileActionsRecover(t *testing.T) {
	command := func(operation workflow.FSOperation, path, argument string) workflow.FSCommand {
		return workflow.FSCommand{Operation: operation, Path: workflow.Plain(path), Argument: workflow.Plain(argument)}
	}
	swap := &workflow.Action{FS: &workflow.FS{Commands: []workflow.FSCommand{
		command(workflow.FSDelete, "/old", ""), command(workflow.FSMove, "/live", "/old"),
		command(workflow.FSMove, "/new", "/live"), command(workflow.FSTouchz, "/new/empty", ""),
	}}}
	copying := &workflow.Action{DistCp: &workflow.DistCp{Args: workflow.Texts{workflow.Plain("/new"), workflow.Plain("/copy")}}}
	for crashAt := range 9 {
		s := &site{T: t, dir: t.TempDir()}
		s.write("fs/old/f", "1", "fs/live/f", "2", "fs/new/f", "3")
		files, err := vfs.New(s.dir, nil)
		check(t, err)
		for _, spec := range []*workflow.Action{copying, swap} {
			var action interface {
				scheduler.Action
				scheduler.Recoverer
			} = fs.Action{}
			if spec == copying {
				action = distcp.Action{}
			}
			reporter := &crasher{left: crashAt}
			attempt := &scheduler.Attempt{Step: &workflow.Step{}, Spec: spec, Files: files, Reporter: reporter, Log: &scheduler.Log{Path: s.path("log")}}
			if _, err := action.Run(t.Context(), attempt); !slices.ContainsFunc([]error{nil, errCrash}, func(e error) bool { return errors.Is(err, e) }) {
				t.Fatal(err)
			}
			// Also after a success, whose outcome the crash kept from being stored.
			attempt.ExternalID, reporter.left = reporter.stored, 0
			_, err = action.Recover(t.Context(), attempt)
			check(t, errors.Join(err, attempt.Log.Close()))
		}
		s.holds("fs", "copy/f=3 live/f=3 new/empty= old/f=2")
	}
}
