package launch

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"flowd/workflow/scheduler"
)

// variableLists are the properties that give a launcher environment variables, weakest first, with what separates
// their entries. The last is <launcher><env>, and the others are how it was written before Oozie 5.
var variableLists = []struct{ property, separator string }{
	{"oozie.launcher.mapred.child.env", ","},
	{"oozie.launcher.mapreduce.map.env", ","},
	{"oozie.launcher.yarn.app.mapreduce.am.env", ","},
	{"oozie.launcher.env", ":"},
}

var (
	assignment = regexp.MustCompile(`^\s*[A-Za-z_]\w*=`)
	reference  = regexp.MustCompile(`\$([A-Za-z_]\w*|\{[A-Za-z_]\w*\})`)
)

// Variables gives the NAME=VALUE entries that an action's configuration adds to the environment. As on YARN, $NAME in
// a value is replaced by that variable of base.
func Variables(attempt *scheduler.Attempt, base Environment) (added []string, err error) {
	for _, list := range variableLists {
		text, _ := attempt.Spec.Launcher.Configuration.Get(list.property)
		if text = strings.Trim(text, list.separator+" \t\r\n"); text == "" {
			continue
		}
		if !assignment.MatchString(text) {
			return nil, &scheduler.Failure{Code: CodeMalformed, Fatal: true, Err: fmt.Errorf("%s: %s must have the form A=1%sB=2",
				attempt.Step.Position, list.property, list.separator)}
		}
		for _, entry := range splitAssignments(text, list.separator) {
			added = append(added, reference.ReplaceAllStringFunc(strings.TrimSpace(entry), func(name string) string {
				return base.Get(strings.Trim(name, "${}"))
			}))
		}
	}
	return added, nil
}

// splitAssignments keeps a separator that no NAME= follows, as in PATH=/bin:/usr/bin.
func splitAssignments(text, separator string) []string {
	pieces := strings.Split(text, separator)
	var entries []string
	for end, i := len(pieces), len(pieces)-1; i >= 0; i-- {
		if assignment.MatchString(pieces[i]) {
			entries, end = append(entries, strings.Join(pieces[i:end], separator)), i
		}
	}
	slices.Reverse(entries)
	return entries
}
