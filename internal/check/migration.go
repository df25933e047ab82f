package check

import (
	_ "embed" // for the page
	"html/template"
	"io"
	"slices"
)

// Verdict says what stands between an application and its first run on flowd.
type Verdict struct {
	Title, Advice string
	// Class names its colour.
	Class string
	// code is that of the Needs which lead to it.
	code string
}

// The verdicts, gravest first.
var (
	broken   = &Verdict{"Has errors", "These would fail as they stand.", "error", ""}
	asItIs   = &Verdict{"Runs embedded as it is", "These need no cluster, only their inputs.", "ok", ""}
	verdicts = []*Verdict{
		broken,
		{"Needs a HiveServer2", "These use Java functions, or a part of Hive that the embedded engine lacks.", "needs", codeHiveServer},
		{"Needs a JVM", "These have Java, Spark, Pig or MapReduce actions.", "needs", codeJVM},
		{"Needs a site's own action", "Replace each such action with a shell action.", "needs", codeAction},
		{"Needs a mount", "These name a cluster's paths. Map each host to a folder with --mount.", "needs", codeMount},
		{"Needs files", "These name scripts, workflows or other files that were not found, so a part is unchecked.", "needs", codeFile},
		asItIs,
	}
)

// Verdicts lists those that hold for the application, gravest first.
func (a *Application) Verdicts() []*Verdict {
	held := slices.DeleteFunc(slices.Clone(verdicts), func(v *Verdict) bool { return !slices.ContainsFunc(a.Findings, v.restsOn) })
	if len(held) == 0 {
		return []*Verdict{asItIs}
	}
	return held
}

func (v *Verdict) restsOn(finding Located) bool {
	return v == broken && finding.Severity == Error || finding.Severity == Needs && finding.Code == v.code
}

// Reasons lists the findings that the verdicts rest on, in their order.
func (a *Application) Reasons() []Located {
	var reasons []Located
	for _, v := range verdicts {
		reasons = append(reasons, slices.DeleteFunc(slices.Clone(a.Findings), func(finding Located) bool { return !v.restsOn(finding) })...)
	}
	return reasons
}

// Others lists the rest of the findings.
func (a *Application) Others() []Located {
	return slices.DeleteFunc(slices.Clone(a.Findings), func(finding Located) bool {
		return slices.ContainsFunc(verdicts, func(v *Verdict) bool { return v.restsOn(finding) })
	})
}

//go:embed migration.html
var migrationPage string

// WriteHTML writes the migration report: one page that loads nothing else.
func (r *Report) WriteHTML(w io.Writer) error {
	type group struct {
		*Verdict
		Applications, Scripts []*Application
	}
	groups := make([]group, len(verdicts))
	for i, v := range verdicts {
		groups[i].Verdict = v
	}
	for _, a := range r.Applications {
		switch g := &groups[slices.Index(verdicts, a.Verdicts()[0])]; a.Kind {
		case Script:
			g.Scripts = append(g.Scripts, a)
		case Workflow, Coordinator, Bundle:
			g.Applications = append(g.Applications, a)
		default:
		}
	}
	page, err := template.New("").Funcs(template.FuncMap{"count": count}).Parse(migrationPage)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		Summary string
		Groups  []group
	}{r.Summary(), slices.DeleteFunc(groups, func(g group) bool { return len(g.Applications)+len(g.Scripts) == 0 })})
}
