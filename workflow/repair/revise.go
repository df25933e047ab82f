package repair

import "slices"

// NewOutputs gives the writes of a job's last execution to places that it had not filled before.
func NewOutputs(touches []Touch) (outputs []Touch) {
	latest := latest(touches)
	known := map[string]bool{}
	for _, t := range touches[:len(touches)-len(latest)] {
		known[t.Place()] = known[t.Place()] || t.Fills()
	}
	for _, t := range latest {
		if t.Fills() && !known[t.Place()] {
			outputs = append(outputs, t)
		}
	}
	return outputs
}

// Revise replaces the reruns after the first done by those of a newer plan. One that is done comes again if it turns
// out to need a job that ran after it, and none that was planned is dropped.
func Revise(reruns []Entry, done int, newer []Entry) []Entry {
	revised, places := slices.Clone(reruns[:done]), map[string]int{}
	for place, rerun := range revised {
		places[rerun.Job] = place
	}
	add := func(rerun Entry) { places[rerun.Job], revised = len(revised), append(revised, rerun) }
	for _, rerun := range newer {
		place, placed := places[rerun.Job]
		if !placed || slices.ContainsFunc(rerun.Needs, func(need string) bool { return places[need] > place }) && len(revised) < MaxReruns {
			add(rerun)
		}
	}
	for _, rerun := range reruns[done:] {
		if place, placed := places[rerun.Job]; !placed || place < done {
			add(rerun)
		}
	}
	return revised
}
