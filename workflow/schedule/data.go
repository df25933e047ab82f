package schedule

import (
	"fmt"
	"strings"

	"flowd/workflow"
	"flowd/workflow/el"
)

// Instance is one piece of data.
type Instance struct {
	// URI is what a workflow is given, and Target is what must exist.
	URI    string `json:"uri"`
	Target Target `json:"target"`
}

// Data is an input or an output of one run.
type Data struct {
	// Name is empty for what a YAML workflow awaits.
	Name      string     `json:"name,omitempty"`
	Instances []Instance `json:"instances"`
	// Unresolved are the uses of coord:latest and coord:future, whose instances depend on what exists.
	Unresolved []string `json:"unresolved,omitempty"`
	// NoCleanup keeps an output when its run is repeated.
	NoCleanup bool `json:"no_cleanup,omitempty"`

	searches []search
}

func uris(instances []Instance) []string {
	all := make([]string, len(instances))
	for i, instance := range instances {
		all[i] = instance.URI
	}
	return all
}

// Inputs gives the data that a run may wait for.
func (p *Plan) Inputs(o Occurrence) ([]Data, error) {
	if len(p.definition.WaitFor) == 0 {
		return p.resolveAll(o, p.definition.Inputs)
	}
	scope, err := p.workflowScope(o)
	if err != nil {
		return nil, err
	}
	var data Data
	for _, wait := range p.definition.WaitFor {
		target, err := p.awaited(scope, wait)
		if err != nil {
			return nil, err
		}
		data.Instances = append(data.Instances, Instance{URI: string(target), Target: target})
	}
	return []Data{data}, nil
}

// Outputs gives the data that a run is said to write.
func (p *Plan) Outputs(o Occurrence) ([]Data, error) { return p.resolveAll(o, p.definition.Outputs) }

func (p *Plan) resolveAll(o Occurrence, events []workflow.DataEvent) (all []Data, err error) {
	all = make([]Data, len(events))
	for i := range events {
		if all[i], err = p.resolve(o, &events[i]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// workflowScope evaluates as the YAML workflow of a run will.
func (p *Plan) workflowScope(o Occurrence) (workflow.Scope, error) {
	params, err := p.Params(o, nil)
	if err != nil {
		return workflow.Scope{}, err
	}
	bound, err := p.definition.Bind(params, o.Nominal)
	if err != nil {
		return workflow.Scope{}, err
	}
	return bound.Scope(el.Job{Now: o.Nominal, NominalTime: o.Nominal}), nil
}

func (p *Plan) awaited(scope workflow.Scope, wait workflow.Wait) (Target, error) {
	if wait.Table.IsZero() {
		path, err := scope.Text(wait.Path)
		switch {
		case err != nil:
		case !workflow.IsAbsolute(path) || strings.Contains(path, "*"):
			err = p.problemf(wait.Path.Line, "", "wait_for: %q must be an absolute path or a URI, without *", path)
		case strings.HasPrefix(path, partitionScheme):
			err = p.problemf(wait.Path.Line, "", "wait_for: name a partition with table and partition, not with path")
		}
		return Target(path), err
	}
	table, err := scope.Text(wait.Table)
	if err != nil {
		return "", err
	}
	if table, err = QualifyTable(table); err != nil {
		return "", p.problemf(wait.Table.Line, "", "wait_for: %v", err)
	}
	var partition Partition
	partition.Database, partition.Table, _ = strings.Cut(table, ".")
	for _, pair := range wait.Partition {
		value, err := scope.Text(pair.Value)
		if err != nil {
			return "", err
		}
		if value == "" {
			return "", p.problemf(pair.Value.Line, "", "wait_for: the value of %s is empty", pair.Name)
		}
		partition.Values = append(partition.Values, KeyValue{strings.ToLower(pair.Name.Value), value})
	}
	return partition.target(), nil
}

func (p *Plan) problemf(line int, code, format string, args ...any) error {
	return workflow.Position{File: p.definition.Position.File, Line: line}.Problemf(code, format, args...)
}

// resolve gives the instances of a coordinator's input or output.
func (p *Plan) resolve(o Occurrence, event *workflow.DataEvent) (Data, error) {
	d, err := p.open(&event.Dataset, o)
	if err != nil {
		return Data{}, err
	}
	c := &context{plan: p, Occurrence: o, dataset: d}
	times, searches, err := c.instances(event)
	if err != nil {
		return Data{}, err
	}
	data := Data{Name: event.Name, NoCleanup: event.NoCleanup, searches: searches, Instances: make([]Instance, len(times))}
	for i, t := range times {
		if data.Instances[i], err = d.instance(t); err != nil {
			return Data{}, err
		}
	}
	for _, s := range searches {
		data.Unresolved = append(data.Unresolved, fmt.Sprintf("%s of %s", s.reference, event.Dataset.Name))
	}
	return data, nil
}
