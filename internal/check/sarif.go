package check

import (
	"net/url"
	"path/filepath"
	"slices"
)

// SARIF is a report in version 2.1.0 of the format that code review tools read.
type SARIF struct {
	Schema  string      `json:"$schema"`
	Version string      `json:"version"`
	Runs    [1]sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
}

type sarifRule struct {
	ID string `json:"id"`
}

type sarifResult struct {
	RuleID  string `json:"ruleId"`
	Level   string `json:"level"`
	Message struct {
		Text string `json:"text"`
	} `json:"message"`
	Locations [1]struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn,omitempty"`
			} `json:"region"`
		} `json:"physicalLocation"`
	} `json:"locations"`
}

// SARIF gives the findings as results, in which Needs is a note.
func (r *Report) SARIF() SARIF {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Rules = "flowd", []sarifRule{}
	for _, finding := range r.Findings(Error, Needs, Warning) {
		result := sarifResult{RuleID: finding.Code, Level: string(finding.Severity)}
		result.Message.Text = finding.Message
		if finding.Severity == Needs {
			result.Level, result.Message.Text = "note", "needs "+finding.Message
		}
		uri := url.URL{Path: finding.Path}
		if filepath.IsAbs(finding.Path) {
			uri.Scheme = "file"
		}
		place := &result.Locations[0].Physical
		place.Artifact.URI, place.Region.StartLine, place.Region.StartColumn = uri.String(), finding.Line, finding.Column
		run.Results = append(run.Results, result)
		if rule := (sarifRule{finding.Code}); !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
	}
	return SARIF{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: [1]sarifRun{run}}
}
