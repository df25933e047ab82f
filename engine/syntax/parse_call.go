package syntax

import "strings"

// call reads a function call, or one of the forms that look like one.
func (p *parser) call() Expr {
	at := p.here()
	special := p.peek(0).kind == wordToken
	call := &Call{At: at, Name: p.functionName()}
	p.expect("(")
	switch {
	case special && call.Name == "cast":
		return p.cast(at)
	case special && call.Name == "extract" && p.peek(1).is("from"):
		call.Name = p.timeUnit(extractors)
		p.expect("from")
		call.Args = []Expr{p.expr()}
	case special && call.Name == "trim":
		p.trimArguments(call)
	case p.at("*", ")"):
		call.Star = p.accept("*")
	case !p.at(")"):
		p.arguments(call)
	}
	p.nullTreatment(call)
	p.expect(")")
	p.nullTreatment(call)
	switch {
	case p.at("within", "group"):
		refuse(p.here(), "WITHIN GROUP")
	case p.at("filter", "(", "where"):
		refuse(p.here(), "FILTER (WHERE ...)")
	case p.at("over") && (p.peek(1).is("(") || p.peek(1).isName() && !p.peek(1).in(reserved)):
		p.next++
		call.Over = p.window()
	}
	return call
}

func (p *parser) functionName() string {
	name := p.name()
	if p.accept(".") {
		name += "." + p.name()
	}
	return name
}

func (p *parser) cast(at At) Expr {
	operand := p.expr()
	p.expect("as")
	node := &Cast{at, operand, p.dataType()}
	if p.at("format") {
		refuse(p.here(), "CAST ... FORMAT")
	}
	p.expect(")")
	return node
}

var (
	extractors = map[string]string{
		"year": "year", "quarter": "quarter", "month": "month", "week": "weekofyear", "day": "day",
		"dayofweek": "dayofweek", "hour": "hour", "minute": "minute", "second": "second",
	}
	floors = map[string]string{
		"year": "floor_year", "quarter": "floor_quarter", "month": "floor_month", "week": "floor_week",
		"day": "floor_day", "hour": "floor_hour", "minute": "floor_minute", "second": "floor_second",
	}
)

// timeUnit reads a unit, singular or plural, and returns its function.
func (p *parser) timeUnit(functions map[string]string) string {
	name := functions[strings.TrimSuffix(p.peek(0).text, "s")]
	if name == "" {
		p.unrecognized(" in time unit")
	}
	p.next++
	return name
}

func (p *parser) arguments(call *Call) {
	if call.Distinct = p.accept("distinct"); !call.Distinct {
		p.acceptAll()
	}
	call.Args = list(p, p.expr)
	switch {
	case len(call.Args) > 1:
	case call.Name == "floor" && p.accept("to"):
		call.Name = p.timeUnit(floors)
	case (call.Name == "substring" || call.Name == "substr") && p.accept("from"):
		if call.Args = append(call.Args, p.expr()); p.accept("for") {
			call.Args = append(call.Args, p.expr())
		}
	}
}

// acceptAll takes the ALL that is the opposite of DISTINCT, but not a column of that name.
func (p *parser) acceptAll() {
	if next := p.peek(1); !next.in(endsItem) && !next.is(".") && !next.is("as") {
		p.accept("all")
	}
}

var trims = map[string]string{"leading": "ltrim", "trailing": "rtrim", "both": "trim"}

// trimArguments reads: [[LEADING | TRAILING | BOTH] [characters] FROM] text.
func (p *parser) trimArguments(call *Call) {
	if t, next := p.peek(0), p.peek(1); t.kind == wordToken && trims[t.text] != "" && next.kind != symbolToken {
		call.Name = trims[p.take().text]
	}
	if !p.at("from") && !p.at(")") {
		call.Args = list(p, p.expr)
	}
	if p.accept("from") {
		call.Args = append([]Expr{p.expr()}, call.Args...)
	}
}

func (p *parser) nullTreatment(call *Call) {
	if p.accept("ignore", "nulls") {
		call.IgnoreNulls = true
	} else {
		p.accept("respect", "nulls")
	}
}

// window reads: name | "(" [name] [PARTITION BY ...] [ORDER BY ...] [frame] ")".
func (p *parser) window() *Window {
	window := &Window{At: p.here()}
	if !p.accept("(") {
		window.Base = p.name()
		return window
	}
	if p.peek(0).isName() && !p.peek(1).is("by") && !p.at("rows") && !p.at("range") {
		window.Base = p.name()
	}
	if p.accept("cluster", "by") {
		window.PartitionBy = keys(p, p.expr)
		for _, key := range window.PartitionBy {
			window.OrderBy = append(window.OrderBy, OrderItem{Expr: key})
		}
	}
	if p.accept("partition", "by") || p.accept("distribute", "by") {
		window.PartitionBy = keys(p, p.expr)
	}
	if p.accept("order", "by") || p.accept("sort", "by") {
		window.OrderBy = keys(p, p.orderItem)
	}
	if p.at("rows") || p.at("range") {
		window.Frame = p.frame()
	}
	p.expect(")")
	return window
}

func (p *parser) frame() *Frame {
	frame := &Frame{At: p.here(), Range: p.take().text == "range", End: Bound{Kind: CurrentRow}}
	between := p.accept("between")
	if frame.Start = p.bound(); between {
		p.expect("and")
		frame.End = p.bound()
	}
	return frame
}

func (p *parser) bound() Bound {
	switch {
	case p.accept("current", "row"):
		return Bound{Kind: CurrentRow}
	case p.accept("unbounded", "preceding"):
		return Bound{Kind: UnboundedPreceding}
	case p.accept("unbounded", "following"):
		return Bound{Kind: UnboundedFollowing}
	}
	offset := p.integer()
	if p.expectAny("preceding", "following") == "preceding" {
		return Bound{Preceding, offset}
	}
	return Bound{Following, offset}
}
