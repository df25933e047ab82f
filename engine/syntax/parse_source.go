package syntax

import (
	"strconv"
	"strings"
)

// source reads what follows FROM: item {join item [ON expr | USING (names)]}.
func (p *parser) source() TableExpr {
	defer p.leave(p.enter())
	if p.at("uniquejoin") {
		refuse(p.here(), "UNIQUEJOIN")
	}
	left := p.lateralViews(p.sourceItem())
	for {
		at := p.here()
		kind, ok := p.joinKind()
		if !ok {
			return left
		}
		join := &Join{At: at, Kind: kind, Left: left, Right: p.lateralViews(p.sourceItem())}
		if p.accept("on") {
			join.On = p.expr()
		} else if p.accept("using") {
			join.Using = enclosed(p, p.name)
		}
		p.wrap()
		left = p.lateralViews(join)
	}
}

var outerJoins = map[string]JoinKind{"left": LeftJoin, "right": RightJoin, "full": FullJoin}

func (p *parser) joinKind() (kind JoinKind, ok bool) {
	switch {
	case p.accept(","):
		return CrossJoin, true
	case p.at("join"), p.accept("inner"):
		kind = InnerJoin
	case p.accept("cross"):
		kind = CrossJoin
	case p.accept("left", "semi"), p.accept("semi"):
		kind = SemiJoin
	case p.accept("left", "anti"), p.accept("anti"):
		kind = AntiJoin
	case p.at("left"), p.at("right"), p.at("full"):
		kind = outerJoins[p.take().text]
		p.accept("outer")
	default:
		return 0, false
	}
	p.expect("join")
	return kind, true
}

// derivedTable reads: "(" query ")" [AS] alias ["(" names ")"]. No Hive takes one without an alias.
func (p *parser) derivedTable(at At) *DerivedTable {
	table := &DerivedTable{At: at, Query: p.enclosedQuery(), Alias: p.alias()}
	if table.Alias == "" {
		p.unrecognized(" in subquery source; give the subquery an alias")
	}
	table.Columns = p.names()
	return table
}

func (p *parser) sourceItem() TableExpr {
	at := p.here()
	switch t := p.peek(0); {
	case t.opensQuery:
		return p.derivedTable(at)
	case p.at("table", "(", "values"):
		p.next++
		return p.derivedTable(at)
	case p.accept("("):
		source := p.source()
		p.expect(")")
		return source
	case !t.isName() || t.in(reserved) && !p.peek(1).is("."):
		p.unrecognized(" in join source")
	}
	table := &Table{At: at, Name: p.tableName()}
	if p.at("(") {
		if p.peek(1).kind != stringToken {
			refuse(at, "A table function in FROM ("+table.Name.String()+")")
		}
		table.Properties = p.properties()
	}
	table.Sample, table.Alias = p.sample(), p.alias()
	if table.Sample == nil {
		table.Sample = p.sample()
	}
	return table
}

// lateralViews reads: {LATERAL VIEW [OUTER] call alias [AS name {"," name}]}.
func (p *parser) lateralViews(source TableExpr) TableExpr {
	for at := p.here(); p.accept("lateral", "view"); at = p.here() {
		view := &LateralView{At: at, Source: source, Outer: p.accept("outer")}
		call, ok := p.call().(*Call)
		if !ok {
			p.failAt(int(at.Pos), "cannot recognize input near 'LATERAL' 'VIEW' 'CAST' in lateral view")
		}
		if view.Call = call; !p.at("as") {
			view.Alias = p.name()
		}
		if p.accept("as") {
			if view.Columns = p.names(); view.Columns == nil {
				view.Columns = list(p, p.name)
			}
		}
		source = view
		p.wrap()
	}
	return source
}

var byteUnits = map[byte]int{'b': 0, 'k': 10, 'm': 20, 'g': 30}

func (p *parser) sample() *Sample {
	sample := &Sample{At: p.here()}
	if !p.accept("tablesample", "(") {
		return nil
	}
	switch t := p.peek(0); {
	case p.accept("bucket"):
		sample.Bucket = int(p.integer())
		p.expect("out", "of")
		if sample.OutOf = int(p.integer()); p.accept("on") {
			sample.On = list(p, p.expr)
		}
	case t.kind == numberToken && p.peek(1).is("percent"):
		sample.Kind = SamplePercent
		sample.Percent, _ = strconv.ParseFloat(t.text, 64) // out of range gives infinity, which is refused later
		p.next += 2
	case t.kind == wordToken:
		digits := strings.TrimRight(t.text, "bkmg")
		count, err := strconv.ParseInt(digits, 10, 32)
		if err != nil || len(digits) != len(t.text)-1 {
			p.unrecognized(" in table sample specification")
		}
		sample.Kind, sample.Count = SampleBytes, count<<byteUnits[t.text[len(digits)]]
		p.next++
	default:
		sample.Kind, sample.Count = SampleRows, p.integer()
		p.expect("rows")
	}
	p.expect(")")
	return sample
}
