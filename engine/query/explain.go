package query

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"flowd/engine/ddl"
	"flowd/engine/diag"
	"flowd/engine/functions"
	"flowd/engine/plan"
	"flowd/engine/syntax"
)

// stageNames are Hive's, which scripts look for in a plan.
var stageNames = map[Kind]string{Fetch: "Fetch Operator", Job: "Map Reduce", DDL: "DDL Operator"}

func (s *statement) explain(ctx context.Context, explain *syntax.Explain, ready *compiled) error {
	switch explain.Mode {
	case "", "extended", "logical":
	case "dependency":
		return s.explainInputs(ctx, ready)
	default:
		return diag.Unsupported(explain.Position(), "EXPLAIN "+strings.ToUpper(explain.Mode)).WithRemedy("Use a plain EXPLAIN")
	}
	lines := []string{fmt.Sprintf("Plan: %s (%s)", ready.kind, ready.reason)}
	for _, violation := range s.analyzer.Violations {
		lines = append(lines, "Strict mode would refuse: "+string(violation.Rule))
	}
	lines = append(lines, "STAGE PLANS:", "  "+stageNames[ready.kind])
	for _, query := range ready.queries {
		lines = append(lines, plan.Describe(query, "    ")...)
	}
	return s.printLines("Explain", lines)
}

// explainInputs lists the tables and partitions that a statement reads, in Hive's JSON.
func (s *statement) explainInputs(ctx context.Context, ready *compiled) error {
	type table struct {
		Name string `json:"tablename"`
		Kind string `json:"tabletype"`
	}
	type partition struct {
		Name string `json:"partitionName"`
	}
	inputs := struct {
		Tables     []table     `json:"input_tables"`
		Partitions []partition `json:"input_partitions"`
	}{[]table{}, []partition{}}
	for _, t := range s.tables {
		inputs.Tables = append(inputs.Tables, table{t.Database + "@" + t.Name, string(t.Kind)})
	}
	names := map[string]bool{}
	for _, query := range ready.queries {
		for _, scan := range plan.Find[*plan.Scan](query) {
			for p, err := range s.partitions(ctx, scan) {
				if err != nil {
					return err
				}
				if p.Name != "" {
					names[scan.Table.Database+"@"+scan.Table.Name+"@"+p.Name] = true
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		inputs.Partitions = append(inputs.Partitions, partition{name})
	}
	text, err := json.Marshal(inputs)
	if err != nil {
		return err
	}
	return s.printLines("Explain", []string{string(text)})
}

func (s *statement) showFunctions(show *syntax.ShowFunctions) error {
	names := slices.Concat(functions.Names(), slices.Collect(maps.Keys(s.Macros)), slices.Collect(maps.Keys(s.JavaFunctions)))
	slices.Sort(names)
	if names = slices.Compact(names); show.Like || show.Pattern == "" {
		return s.printLines("tab_name", ddl.FilterNames(names, show.Pattern))
	}
	pattern, err := regexp.Compile("^(?:" + show.Pattern + ")$")
	if err != nil {
		return diag.Errorf(show.Position(), 0, "%v", err).WithRemedy("For a pattern with *, write SHOW FUNCTIONS LIKE")
	}
	return s.printLines("tab_name", slices.DeleteFunc(names, func(name string) bool { return !pattern.MatchString(name) }))
}

func (s *statement) describeFunction(describe *syntax.DescribeFunction) error {
	lines := []string{fmt.Sprintf("Function '%s' does not exist.", describe.Name)}
	if macro, ok := s.Macros[describe.Name]; ok {
		lines[0] = describe.Name + " is a macro: " + macro.Text
	} else if class, ok := s.JavaFunctions[describe.Name]; ok {
		lines[0] = describe.Name + " is the Java class " + class
	} else if function, ok := functions.Lookup(describe.Name); ok {
		if lines[0] = function.Usage; describe.Extended && len(function.Aliases) > 0 {
			lines = append(lines, "Synonyms: "+strings.Join(append([]string{function.Name}, function.Aliases...), ", "))
		}
	}
	return s.printLines("tab_name", lines)
}

func (s *statement) printLines(column string, lines []string) error {
	err := s.report.Columns([]string{column})
	for i := 0; err == nil && i < len(lines); i++ {
		err = s.report.Row(lines[i : i+1])
	}
	return err
}
