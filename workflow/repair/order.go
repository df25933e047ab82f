package repair

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"flowd/internal/lineage"
	"flowd/workflow"
)

// order puts each job after those that it needs or follows, and otherwise keeps the order in which they ran, so
// that jobs which take turns at a table do so again. In a circle, the one that ran first goes first.
func order(jobs []*job) (ordered []*job) {
	byTime := func(a, b *job) int { return cmp.Or(a.ended().Compare(b.ended()), cmp.Compare(a.id, b.id)) }
	slices.SortFunc(jobs, byTime)
	waits, next := map[*job]int{}, map[*job][]*job{}
	var ready []*job
	for _, j := range jobs {
		for _, before := range []map[*job]bool{j.needs, j.follows} {
			for other := range before {
				waits[j], next[other] = waits[j]+1, append(next[other], j)
			}
		}
		if waits[j] == 0 {
			ready = append(ready, j)
		}
	}
	for rest := jobs; len(ordered) < len(jobs); {
		if len(ready) == 0 {
			if j := rest[0]; waits[j] > 0 {
				waits[j], ready = 0, append(ready, j)
			}
			rest = rest[1:]
			if len(ready) == 0 {
				continue
			}
		}
		j := ready[0]
		ordered, ready = append(ordered, j), ready[1:]
		for _, after := range next[j] {
			if waits[after]--; waits[after] == 0 {
				at, _ := slices.BinarySearchFunc(ready, after, byTime)
				ready = slices.Insert(ready, at, after)
			}
		}
	}
	return ordered
}

func (j *job) ended() time.Time { return j.touches[len(j.touches)-1].At }

func (p *planner) plan() (plan Plan, err error) {
	plan.Reruns = make([]Entry, 0, len(p.jobs))
	placed := map[*job]bool{}
	for _, j := range order(slices.Collect(maps.Values(p.jobs))) {
		last := j.touches[len(j.touches)-1]
		rerun := Entry{Job: j.id, RunID: last.Root, Workflow: last.Workflow, Reason: j.reason, Appends: appends(j.touches), Status: workflow.StepWaiting}
		for need := range j.needs {
			if placed[need] {
				rerun.Needs = append(rerun.Needs, need.id)
			}
		}
		slices.Sort(rerun.Needs)
		if rerun.Warnings, err = p.changedInputs(j); err != nil {
			return plan, err
		}
		placed[j], plan.Reruns = true, append(plan.Reruns, rerun)
	}
	for _, id := range slices.Sorted(maps.Keys(p.leftOut)) {
		plan.Notes = append(plan.Notes, fmt.Sprintf("%s (%s) is left out: it overwrites what was repaired, so a rerun would undo the repair", id, p.leftOut[id]))
	}
	return plan, nil
}

// latest gives the touches of a job's last execution that left any.
func latest(touches []Touch) []Touch {
	last := touches[len(touches)-1]
	return touches[slices.IndexFunc(touches, func(t Touch) bool { return t.Root == last.Root && t.Rerun == last.Rerun }):]
}

// appends lists the places whose new rows build on those that were there before the job: it adds to them, or
// overwrites them after it has read them.
func appends(touches []Touch) (places []string) {
	for _, write := range touches {
		builds := write.Mode == lineage.Append && !cleared(touches, &write, write.Region) ||
			write.Mode == lineage.Overwrite && slices.ContainsFunc(touches, func(read Touch) bool {
				return read.Mode == lineage.Read && read.Table == write.Table && read.Filter == nil && read.Region.Overlaps(write.Region) &&
					read.Root == write.Root && read.Rerun == write.Rerun && read.At.Before(write.At) &&
					!cleared(touches, &read, write.Region)
			})
		if builds {
			places = append(places, write.Place())
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// supplied reports whether a member that a job needs writes again what it read.
func (j *job) supplied(read *Touch) bool {
	for need := range j.needs {
		if slices.ContainsFunc(need.touches, func(t Touch) bool { return t.replaces(read.Table, read.Region) }) {
			return true
		}
	}
	return false
}

// changedInputs tells which inputs of a job something outside the plan has replaced or dropped since it read them.
func (p *planner) changedInputs(j *job) (warnings []string, err error) {
	for _, read := range latest(j.touches) {
		if read.Mode != lineage.Read || read.Filter != nil || cleared(j.touches, &read, read.Region) || j.supplied(&read) {
			continue
		}
		found, err := p.Find(Search{Table: read.Table, Region: read.Region, Writes: true, After: read.At, Limit: 1, NewestFirst: true, Keep: func(t *Touch) bool {
			return t.Mode.Replaces() && !p.inTarget(t) && !beyond(t.Region, read.Last) && p.jobs[t.Job] == nil
		}})
		if err != nil {
			return nil, err
		}
		for _, t := range found {
			verb := map[lineage.Mode]string{lineage.Overwrite: "overwritten", lineage.Delete: "deleted", lineage.Create: "made anew"}[t.Mode]
			if warning := fmt.Sprintf("its input %s has since been %s by %s", t.Place(), verb, t.RunID); !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings, nil
}
