package repair

import (
	"fmt"
	"slices"

	"flowd/internal/lineage"
	"flowd/workflow"
)

// The most jobs in a plan, and the most touches that one search may give.
const (
	MaxReruns = 10_000
	maxFound  = 10 * MaxReruns
)

var errTooMany = &workflow.Problem{Message: fmt.Sprintf("more than %d runs are downstream; name fewer partitions, or rerun the schedules by date", MaxReruns)}

// job is a member of the plan.
type job struct {
	id, reason string
	touches    []Touch
	// stale says that it read something that changes. Any other member only puts back a version of a table.
	stale bool
	// needs are the jobs whose output it reads, and follows those whose output it replaces.
	needs, follows map[*job]bool
	// readers are the members that read its output, by place.
	readers map[string][]*job
}

type planner struct {
	History
	table   string
	regions []lineage.Region

	footprints map[string][]Touch
	jobs       map[string]*job
	pending    []*job
	// leftOut holds the readers that write the target themselves.
	leftOut map[string]string
}

// Downstream plans the reruns after some regions of a table have changed.
func Downstream(history History, table string, regions []lineage.Region) (plan Plan, err error) {
	p := &planner{
		History: history, table: table, regions: regions,
		footprints: map[string][]Touch{}, jobs: map[string]*job{}, leftOut: map[string]string{},
	}
	for _, region := range regions {
		readers, err := p.readers(Search{Table: table, Region: region})
		if err != nil {
			return plan, err
		}
		for _, read := range readers {
			if _, err := p.add(&read, true, "reads "+place(table, region)); err != nil {
				return plan, err
			}
		}
	}
	for ; len(p.pending) > 0; p.pending = p.pending[1:] {
		if err := p.expand(p.pending[0]); err != nil {
			return plan, err
		}
	}
	// The readers of a job that only restores matter if they are members, which is known only now.
	for _, j := range p.jobs {
		if !j.stale {
			if err := p.linkReaders(j); err != nil {
				return plan, err
			}
		}
	}
	p.takeTurns()
	return p.plan()
}

func (p *planner) footprint(id string) (touches []Touch, err error) {
	touches, known := p.footprints[id]
	if !known {
		touches, err = p.Footprint(id)
		p.footprints[id] = touches
	}
	return touches, err
}

func (p *planner) all(search Search) ([]Touch, error) {
	search.Limit = maxFound + 1
	found, err := p.Find(search)
	if len(found) > maxFound {
		return nil, errTooMany
	}
	return found, err
}

func (p *planner) inTarget(t *Touch) bool {
	return t.Table == p.table && slices.ContainsFunc(p.regions, t.Region.Overlaps)
}

// undoes reports whether a job replaces the target, or some of it.
func (p *planner) undoes(touches []Touch) bool {
	return slices.ContainsFunc(touches, func(t Touch) bool { return t.Mode.Replaces() && p.inTarget(&t) })
}

// add makes the job of a touch a member. It gives nil for one whose rerun would undo the repair.
func (p *planner) add(t *Touch, stale bool, reason string) (*job, error) {
	j := p.jobs[t.Job]
	if j == nil {
		touches, err := p.footprint(t.Job)
		if err != nil {
			return nil, err
		}
		if p.undoes(touches) {
			p.leftOut[t.Job] = t.Workflow
			return nil, nil
		}
		if len(p.jobs) == MaxReruns {
			return nil, errTooMany
		}
		j = &job{id: t.Job, touches: touches, needs: map[*job]bool{}, follows: map[*job]bool{}, readers: map[string][]*job{}}
		p.jobs[j.id] = j
	} else if j.stale || !stale {
		return j, nil
	}
	j.stale, j.reason, p.pending = stale, reason, append(p.pending, j)
	return j, nil
}

// readers finds the reads that asked for a region and got it from another job.
func (p *planner) readers(search Search) (readers []Touch, err error) {
	found, err := p.all(search)
	if err != nil {
		return nil, err
	}
	newest := map[string]string{}
	for _, read := range found {
		newest[read.Workflow] = read.Job
	}
	for _, read := range found {
		// A read without an end did not ask for all that came later. Only its latest run stands for the present.
		if beyond(search.Region, read.Last) && newest[read.Workflow] != read.Job || read.Filter != nil && !p.Admits(read.Filter, search.Region) {
			continue
		}
		touches, err := p.footprint(read.Job)
		if err != nil {
			return nil, err
		}
		if !cleared(touches, &read, search.Region) && !cleared(touches, &read, read.Region) {
			readers = append(readers, read)
		} else if p.undoes(touches) {
			p.leftOut[read.Job] = read.Workflow
		}
	}
	return readers, nil
}

// beyond reports whether a region comes after a partition.
func beyond(region lineage.Region, last string) bool {
	if last == "" {
		return false
	}
	for _, seen := range lineage.ParsePartition(last) {
		r := region.Of(seen.Key)
		if !r.Single() {
			return false
		}
		if order := lineage.CompareValues(r.From, seen.From); order != 0 {
			return order > 0
		}
	}
	return false
}

// cleared reports whether a job had replaced a region of a touch's table itself before that touch.
func cleared(touches []Touch, t *Touch, region lineage.Region) bool {
	return slices.ContainsFunc(touches, func(own Touch) bool {
		return own.Root == t.Root && own.Rerun == t.Rerun && own.At.Before(t.At) && own.replaces(t.Table, region)
	})
}

// replaced gives, for each place whose rows a job replaces, the last change that does.
func (j *job) replaced() (last []*Touch) {
	seen := map[string]bool{}
	for i := len(j.touches) - 1; i >= 0; i-- {
		if t := &j.touches[i]; t.Mode.Replaces() && !seen[t.Place()] {
			seen[t.Place()], last = true, append(last, t)
		}
	}
	slices.Reverse(last)
	return last
}

func (p *planner) expand(j *job) error {
	if j.stale {
		if err := p.linkReaders(j); err != nil {
			return err
		}
	}
	for _, write := range j.replaced() {
		if err := p.restore(j, write); err != nil {
			return err
		}
	}
	for _, read := range latest(j.touches) {
		if read.Mode == lineage.Read && read.Table != p.table {
			if err := p.supply(&read); err != nil {
				return err
			}
		}
	}
	return nil
}

// linkReaders orders a job before those that read its output. If it is stale, so are they.
func (p *planner) linkReaders(j *job) error {
	for i := range j.touches {
		write := &j.touches[i]
		if !write.Fills() {
			continue
		}
		search, err := p.lifetime(write)
		if err != nil {
			return err
		}
		readers, err := p.readers(search)
		if err != nil {
			return err
		}
		for _, read := range readers {
			reader := p.jobs[read.Job]
			if j.stale {
				if reader, err = p.add(&read, true, "reads "+write.Place()); err != nil {
					return err
				}
			}
			if reader != nil && reader != j {
				reader.needs[j], j.readers[write.Place()] = true, append(j.readers[write.Place()], reader)
			}
		}
	}
	return nil
}
