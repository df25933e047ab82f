package repair

import (
	"slices"
	"time"

	"flowd/internal/lineage"
)

// A region that several jobs overwrite has a version from each, and a read depends only on the one that it saw.

// lifetime is the search for the reads that a write was meant for. It ends when another job replaces the region.
// It has no start, since a read may have come too early, unless the workflow's runs take turns at that region.
func (p *planner) lifetime(write *Touch) (Search, error) {
	reads := Search{Table: write.Table, Region: write.Region, Keep: func(t *Touch) bool { return t.Job != write.Job }}
	next, err := p.Find(Search{Table: write.Table, Region: write.Region, Writes: true, After: write.At, Limit: 1, Keep: func(t *Touch) bool {
		return t.Job != write.Job && t.replaces(write.Table, write.Region)
	}})
	if err != nil {
		return reads, err
	} else if len(next) > 0 {
		reads.Before = next[0].At
	}
	turn, err := p.Find(Search{Table: write.Table, Region: write.Region, Writes: true, Before: write.At, Limit: 1, NewestFirst: true, Keep: func(t *Touch) bool {
		return t.Job != write.Job && t.Workflow == write.Workflow && t.Fills() && t.covers(write.Table, write.Region)
	}})
	if len(turn) > 0 {
		reads.After = write.At
	}
	return reads, err
}

// restore adds the jobs that wrote what a region holds now, if rerunning an older write would destroy that.
func (p *planner) restore(j *job, write *Touch) error {
	later := Search{Table: write.Table, Region: write.Region, Writes: true, After: write.At}
	latest := later
	latest.Limit, latest.NewestFirst, latest.Keep = 1, true, func(t *Touch) bool { return t.replaces(write.Table, write.Region) }
	found, err := p.Find(latest)
	if err != nil {
		return err
	} else if len(found) > 0 {
		later.After = found[0].At.Add(-time.Nanosecond)
	}
	later.Keep = func(t *Touch) bool { return t.Job != j.id && t.Fills() }
	if found, err = p.all(later); err != nil {
		return err
	}
	for _, t := range found {
		restorer, err := p.add(&t, false, "wrote "+t.Place()+" last, which an earlier run's rerun replaces")
		if err != nil {
			return err
		} else if restorer != nil {
			restorer.follows[j] = true
		}
	}
	return nil
}

// supply adds the job that made the version of a whole table that a read saw, if later runs of its workflow have
// replaced that and it can be made again from other tables.
func (p *planner) supply(read *Touch) error {
	if len(read.Region) > 0 {
		return nil // the table has partitions, in which its versions lie side by side
	}
	search := Search{Table: read.Table, Writes: true, Limit: 1, NewestFirst: true, Keep: func(t *Touch) bool { return t.Mode == lineage.Overwrite }}
	current, err := p.Find(search)
	if err != nil || len(current) == 0 {
		return err
	}
	search.Before = read.At
	seen, err := p.Find(search)
	if err != nil || len(seen) == 0 || seen[0].Job == read.Job || seen[0].Job == current[0].Job || seen[0].Workflow != current[0].Workflow {
		return err
	}
	touches, err := p.footprint(seen[0].Job)
	derived := slices.ContainsFunc(touches, func(t Touch) bool { return t.Mode == lineage.Read })
	if err == nil && derived && len(appends(touches)) == 0 {
		_, err = p.add(&seen[0], false, "wrote the version of "+read.Table+" that a rerun reads")
	}
	return err
}

// takeTurns keeps a member from replacing a region before the readers of the version before have run.
func (p *planner) takeTurns() {
	writes := map[string][]*Touch{}
	for _, j := range p.jobs {
		for _, write := range j.replaced() {
			writes[write.Place()] = append(writes[write.Place()], write)
		}
	}
	for place, turns := range writes {
		slices.SortFunc(turns, func(a, b *Touch) int { return a.At.Compare(b.At) })
		for i := 1; i < len(turns); i++ {
			before, next := p.jobs[turns[i-1].Job], p.jobs[turns[i].Job]
			next.follows[before] = true
			for _, reader := range before.readers[place] {
				if reader != next {
					next.follows[reader] = true
				}
			}
		}
	}
}
