package app_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"flowd/workflow/app"
	"flowd/workflow/schedule"
)

// withLogic has the inputs a, b and c, of the hours 00 to 02 each, and hands those of "pick" on.
func withLogic(logic string) app.Request {
	var datasets, inputs string
	for _, name := range []string{"a", "b", "c"} {
		datasets += hourly(name, name+"${HOUR}", "<done-flag/>")
		inputs += input(name, name, "current(0)", "current(2)")
	}
	return app.Request{Definition: coordinator(daily, awaiting(datasets, inputs)+"<input-logic>"+logic+"</input-logic>", "v=${coord:dataIn('pick')}")}
}

func targets(list string) (all []schedule.Target) {
	for name := range strings.FieldsSeq(list) {
		all = append(all, schedule.Target(name))
	}
	return all
}

// verdict says what a ready run's workflow gets, or what the run lacks.
func verdict(t *testing.T, plan *schedule.Plan, o schedule.Occurrence, minutes int, present string) string {
	t.Helper()
	r := must(plan.Check(o, o.Nominal.Add(time.Duration(minutes)*time.Minute), existing(targets(present)...)))(t)
	if r.Ready {
		return "gets " + must(plan.Params(o, r.Chosen))(t)["v"]
	}
	text := fmt.Sprint("lacks ", r.Missing, r.Notes)
	if !r.LookAgain.IsZero() {
		text += r.LookAgain.Format(" again 15:04")
	}
	return text
}

func TestInputLogic(t *testing.T) {
	const a, b, c = `<data-in dataset="a"/>`, `<data-in dataset="b"/>`, `<data-in dataset="c"/>`
	const allA, allB, allC = "a00 a01 a02 ", "b00 b01 b02 ", "c00 c01 c02 "
	const patient = `<or name="pick"><data-in dataset="a" wait="30"/>` + b + `</or>`
	for _, row := range []struct {
		logic, present string
		minutes        int
		want           string
	}{
		{`<or name="pick">` + a + b + `</or>`, allA + allB, 0, "gets a02,a01,a00"},
		{`<or name="pick">` + a + b + `</or>`, "a00 " + allB, 0, "gets b02,b01,b00"},
		{`<or name="pick">` + a + b + `</or>`, "a00 a01 b01 b02", 0, "lacks [a02 b00] [one of the 2 alternatives at line 1 is enough]"},
		{`<and name="pick">` + a + `<or>` + b + c + `</or></and>`, allA + allC, 0, "gets a02,a01,a00,c02,c01,c00"},
		{`<and name="pick">` + a + b + `</and>`, "a00 a01 b01 b02", 0, "lacks [a02 b00] []"},
		{`<combine name="pick">` + a + b + `</combine>`, "a01 " + allB, 0, "gets b02,a01,b00"},
		{`<combine name="pick">` + a + b + `</combine>`, "a01 b00", 0, "lacks [a02 b02] []"},
		{`<combine name="pick" min="2">` + a + b + `</combine>`, "a01 b00", 0, "gets a01,b00"},
		{`<and name="pick" min="2">` + a + `<data-in dataset="b" min="0"/></and>`, "a00 a02", 0, "gets a02,a00"},
		{`<data-in name="pick" dataset="a" min="2"/>`, "a00", 0, "lacks [a02 a01] [a needs 2 of its instances, and has 1]"},
		{`<data-in name="pick" dataset="a" min="1" wait="10"/>`, "a00", 9, "lacks [a02 a01] [holding out for all of a until 2024-03-01T00:10:00Z] again 00:10"},
		{`<data-in name="pick" dataset="a" min="1" wait="10"/>`, "a00", 10, "gets a00"},
		{patient, "a00 a01 " + allB, 29, "lacks [a02] [holding out for all of a until 2024-03-01T00:30:00Z] again 00:30"},
		{patient, "a00 a01 " + allB, 30, "gets b02,b01,b00"},
		{patient, allA, 0, "gets a02,a01,a00"},
	} {
		_, plan, o := planOf(t, withLogic(row.logic))
		same(t, row.logic+" with "+row.present, verdict(t, plan, o, row.minutes, row.present), row.want)
	}
}

func TestLatestAndFuture(t *testing.T) {
	for _, row := range [][3]string{
		{"latest(0)", "0100 0103 0106", "gets 0103"},
		{"latest(-1)", "0100 0103 0106", "gets 0100"},
		{"latest(-2) latest(-1)", "2923 0100 0103", "gets 0100,2923"},
		{"future(1,6)", "2923 0101 0106", "gets 0106"},
		{"future(0,9) future(1,9)", "0101 0102 0103", "gets 0101,0102"},
		{"future(1,5)", "0101 0106", "lacks [] [coord:future(1,5) of h needs 2 existing instances, and finds 1, looking first for 0100]"},
		{"latest(0)", "", "lacks [] [coord:latest(0) of h needs 1 existing instances, and finds 0, looking first for 0105] again 00:01"},
	} {
		body := awaiting(hourly("h", "${DAY}${HOUR}", "<done-flag/>"), input("in", "h", strings.Fields(row[0])...))
		_, plan, o := planOf(t, app.Request{Definition: coordinator(daily, body, "v=${coord:dataIn('in')}")})
		o.Created = o.Nominal.Add(5 * time.Hour)
		same(t, row[0], verdict(t, plan, o, 0, row[1]), row[2])
	}
}

func TestAFailedLookIsNotAMissingInput(t *testing.T) {
	_, plan, o := planOf(t, withLogic(`<data-in name="pick" dataset="a" min="0"/>`))
	broken := errors.New("the disk is gone")
	if r, err := plan.Check(o, o.Nominal, func(schedule.Target) (bool, error) { return false, broken }); !errors.Is(err, broken) || r.Ready {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestAnInputThatHoldsUpAnAlternativeIsWatched(t *testing.T) {
	_, plan, o := planOf(t, withLogic(`<or name="pick"><and><data-in dataset="a"/><data-in dataset="b" wait="10"/></and><data-in dataset="c"/></or>`))
	same(t, "watched", must(plan.Check(o, o.Nominal, existing()))(t).Watch, targets("a02 b02"))
}

func drawLogic(t *rapid.T, depth int) string {
	limits := rapid.SampledFrom([]string{"", "", ` min="1"`, ` min="2" wait="10"`, ` wait="20"`}).Draw(t, "limits")
	leaf := func() string {
		return fmt.Sprintf("<data-in dataset=%q", rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "input"))
	}
	switch operator := rapid.SampledFrom([]string{"data-in", "combine", "and", "or"}[:2+2*min(depth, 1)]).Draw(t, "operator"); operator {
	case "data-in":
		return leaf() + limits + "/>"
	case "combine":
		return "<combine" + limits + ">" + leaf() + "/>" + leaf() + "/></combine>"
	default:
		return "<" + operator + limits + ">" + drawLogic(t, depth-1) + drawLogic(t, depth-1) + "</" + operator + ">"
	}
}

// A scheduler that looks only at what it is told to watch must not miss the moment when a run is ready.
func TestOnlyWhatIsWatchedMakesARunReady(t *testing.T) {
	everything := targets("a00 a01 a02 b00 b01 b02 c00 c01 c02")
	rapid.Check(t, func(r *rapid.T) {
		_, plan, o := planOf(t, withLogic(`<and name="pick">`+drawLogic(r, 3)+"</and>"))
		arrivals := rapid.Permutation(everything).Draw(r, "arrivals")
		now := o.Nominal
		known := must(plan.Check(o, now, existing()))(t)
		for i, arrival := range arrivals {
			now = now.Add(time.Duration(rapid.IntRange(0, 6).Draw(r, "minutes")) * time.Minute)
			fresh := must(plan.Check(o, now, existing(arrivals[:i+1]...)))(t)
			switch {
			case known.Ready:
				return
			case slices.Contains(known.Watch, arrival) || !known.LookAgain.IsZero() && !now.Before(known.LookAgain):
				known = fresh
			case fresh.Ready:
				r.Fatalf("%s made the run ready, but only %v were watched", arrival, known.Watch)
			}
		}
		if !known.Ready {
			r.Fatalf("the run has everything, but lacks %v", known.Missing)
		}
	})
}
