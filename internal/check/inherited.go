package check

import (
	"slices"

	"flowd/engine"
	"flowd/workflow"
)

// suspect is an error that rests on what real tables look like now. It waits until the whole application is known.
type suspect struct {
	Finding
	document *document
	secrets  workflow.Secrets
	unit     int
	tables   []string
}

// addCompiled reports a finding in a statement of a unit.
func (c *checker) addCompiled(d *document, finding Finding, unit int, st engine.Compiled) {
	topic := engine.Topic(finding.Code)
	if finding.Severity == Error && len(st.Inherited) > 0 && (topic == engine.TopicColumn || topic == engine.TopicSemantic) {
		c.suspects = append(c.suspects, suspect{finding, d, c.secrets, unit, st.Inherited})
	} else {
		c.add(d, finding)
	}
}

// settle reports the suspects. One is only a warning if a step that may come first, such as another coordinator's,
// changes its table.
func (c *checker) settle() {
	for _, s := range c.suspects {
		mayComeFirst := func(unit int) bool { return unit > s.unit && !c.units[s.unit].precedes(c.units[unit]) }
		if slices.ContainsFunc(s.tables, func(table string) bool { return slices.ContainsFunc(c.redefiners[table], mayComeFirst) }) {
			s.Severity, s.Message = Warning, "unless another step has changed the table by then: "+s.Message
		}
		c.secrets = s.secrets
		c.add(s.document, s.Finding)
	}
	c.suspects, c.redefiners = nil, map[string][]int{}
}
