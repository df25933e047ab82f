package el_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"flowd/workflow/el"
	"flowd/workflow/oozie"
)

func scope(properties map[string]string) *el.Scope {
	job := &el.Job{
		ID: "wfId", Name: "name", AppPath: "appPath", User: "user", Group: "group", Run: 2, Properties: properties,
		Now:           time.Date(2024, 3, 1, 0, 30, 59, 0, time.FixedZone("", 3600)),
		LastErrorNode: "actionName",
		CallbackURL:   "http://localhost/callback?id=7",
		Node: func(name string) (el.Node, bool) {
			if name != "actionName" {
				return el.Node{}, false
			}
			return el.Node{
				ErrorCode: "ec", ErrorMessage: "em", Data: map[string]string{"b": "B"}, Transition: "next",
				ExternalID: "ext", TrackerURI: "tracker", ExternalStatus: "externalStatus",
				Counters: map[string]map[string]int64{"org.apache.hadoop.mapred.Task$Counter": {"MAP_INPUT_RECORDS": 12}},
			}, true
		},
		PartitionExists: func(uri string) (bool, error) { return strings.HasSuffix(uri, "dt=1"), nil },
	}
	s := job.Scope()
	s.Syntax = el.DollarOrHash
	return s
}

// valuesStayText holds the rows in which Oozie treats a value as XML, with the results that flowd gives instead.
var valuesStayText = map[string]string{
	`${a} {"a": "x&amp;y"}`:      "x&amp;y",
	`${a eq 'x&y'} {"a": "x&y"}`: "true",
}

// The table records what Oozie's own evaluator gives, before it parses the result as XML again.
func TestOozieTable(t *testing.T) {
	table, err := os.ReadFile("testdata/oozie.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Split(row, "\t")
		expression, variables, expected := fields[0], fields[1], fields[2]
		submitted := map[string]string{"user.name": "user"}
		if err := json.Unmarshal([]byte(variables), &submitted); err != nil {
			t.Fatal(err)
		}
		properties, err := oozie.Expand(submitted)
		if err != nil {
			t.Fatal(err)
		}
		got, err := el.Evaluate(expression, scope(properties))
		if expected == "ERROR" {
			if err == nil {
				t.Errorf("%s with %s: got %q, want an error", expression, variables, got)
			}
			continue
		}
		want, departs := valuesStayText[expression+" "+variables]
		if !departs {
			if err := json.Unmarshal([]byte(expected), &want); err != nil {
				t.Fatal(err)
			}
			want = html.UnescapeString(want)
		}
		if err != nil || got != want {
			t.Errorf("%s with %s: got %q, %v; want %q", expression, variables, got, err, want)
		}
	}
}

func TestValues(t *testing.T) {
	for expression, want := range map[string]string{
		"${timestamp()}": "2024-02-29T23:30Z",
		"${wf:appPath()} ${wf:transition('actionName')} ${wf:actionTrackerUri(wf:lastErrorNode())}": "appPath next tracker",
		"${wf:callback('A B')}":                                                  "http://localhost/callback?id=7&status=A+B",
		"${hadoop:counters('actionName')[RECORDS][MAP_IN] gt 9}":                 "true",
		"${hadoop:conf('nn:8020', 'n')}|${hadoop:conf('nn:8020', 'none')}":       "08|",
		"${hcat:exists('hcat://h:1/db/t/dt=1')}":                                 "true",
		"${toPropertiesStr(wf:actionData('actionName'))}":                        "b=B\n",
		"${toConfigurationStr(wf:actionData('actionName'))}":                     "<configuration>\n  <property>\n    <name>b</name>\n    <value>B</value>\n  </property>\n</configuration>",
		"${n + 0} ${1 + 2 * 3 - 4} ${8 - 2 - 1} ${- -2} ${7.5 % 2} ${1e2} ${.5}": "8 3 5 2 1.5 100.0 0.5",
		"${1 + 1 += 2 + 2}":                "24",
		"${true or false and false}":       "true",
		"${null le null} ${null lt null}":  "true false",
		"${wf:conf('none').x}":             "",
		"${false ? n : wf:id()}":           "wfId",
		"${'}'} a\\b $ { # $":              "} a\\b $ { # $",
		"${-9223372036854775807 - 1 % -1}": "-9223372036854775807",
	} {
		if got, err := el.Evaluate(expression, scope(map[string]string{"n": "08"})); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", expression, got, err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		text string
		kind error
		says string
	}{
		{"x ${1 +} y", el.ErrSyntax, "${1 +}: unexpected }"},
		{"${'a'.length()}", el.ErrSyntax, "Java methods"},
		{"${(1}", el.ErrSyntax, "expected ), found }"},
		{"${true ? 1}", el.ErrSyntax, "expected :"},
		{"${99999999999999999999}", el.ErrSyntax, "too large"},
		{"${" + strings.Repeat("(", 1e6), el.ErrSyntax, "nests more than"},
		{"${" + strings.Repeat("1+", 1e6) + "1}", el.ErrSyntax, "parts"},
		{"${true ? 1 : nope()}", el.ErrFunction, "nope"},
		{"${trim()}", el.ErrFunction, "takes 1 arguments, not 0"},
		{"${true + 1}", el.ErrType, `"true" to an integer`},
		{"${toJsonStr('a')}", el.ErrType, "a map"},
		{"${1 mod 0}", el.ErrDivisionByZero, "zero"},
		{"${hadoop:counters('other')}", el.ErrUnavailable, `"other"`},
		{"${fs:exists('/a')}", el.ErrUnavailable, "fs:exists"},
	} {
		if _, err := el.Evaluate(c.text, scope(nil)); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%.40s: got %v, want %v with %q", c.text, err, c.kind, c.says)
		}
	}
}

func TestReferences(t *testing.T) {
	template, err := el.Parse("${a.b['c-d'][e].f} ${concat(g, 'h')}", el.Dollar)
	if err != nil {
		t.Fatal(err)
	}
	want := []*el.Reference{{Path: []string{"a", "b", "c-d"}}, {Path: []string{"e"}}, {Path: []string{"g"}}}
	if got := template.References(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAValueIsNeverScanned(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune(`${}#\'"aé<& `))).Draw(t, "value")
		got, err := el.Evaluate("${v}|"+el.Quote(value), scope(map[string]string{"v": value}))
		if want := value + "|" + value; err != nil || got != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

// sum draws an expression without needless parentheses, and its value.
func sum(t *rapid.T, depth int) (string, int64) {
	var text strings.Builder
	var total int64
	for i := range rapid.IntRange(1, 3).Draw(t, "terms") {
		sign := int64(1)
		if i > 0 {
			sign = rapid.SampledFrom([]int64{1, -1}).Draw(t, "sign")
			text.WriteString(map[int64]string{1: " + ", -1: " - "}[sign])
		}
		factor := rapid.Int64Range(0, 1<<40).Draw(t, "factor")
		text.WriteString(strconv.FormatInt(factor, 10))
		if depth > 0 && rapid.Bool().Draw(t, "nested") {
			inner, value := sum(t, depth-1)
			fmt.Fprintf(&text, " * (%s)", inner)
			factor *= value
		}
		total += sign * factor
	}
	return text.String(), total
}

func TestIntegerArithmetic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, want := sum(t, 3)
		if got, err := el.Evaluate("${"+text+"}", scope(nil)); err != nil || got != strconv.FormatInt(want, 10) {
			t.Fatalf("%s: got %s, %v; want %d", text, got, err, want)
		}
	})
}

func TestAnyTextGivesAValueOrAKnownError(t *testing.T) {
	pieces := strings.Fields(`${ } ( ) [ ] . , ? : ' " \ - ! empty a wf id concat 1 2. e null + == é`)
	rapid.Check(t, func(t *rapid.T) {
		text := "${" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(t, "pieces"), "") + "}"
		_, err := el.Evaluate(text, scope(map[string]string{"a": "1"}))
		_, undefined := errors.AsType[*el.UndefinedError](err)
		if err != nil && !undefined && !errors.Is(err, el.ErrSyntax) && !errors.Is(err, el.ErrType) && !errors.Is(err, el.ErrFunction) {
			t.Fatalf("%s: %v", text, err)
		}
	})
}
