package syntax

import (
	"strings"

	"flowd/engine/diag"
	"flowd/engine/types"
)

// unsupported are the statements that the engine knows by their first words and lacks.
var unsupported = []string{
	"export", "import", "grant", "revoke", "lock", "unlock", "abort", "commit", "rollback",
	"start transaction", "repl", "kill query", "create index", "alter index", "drop index", "create role", "drop role",
	"create materialized view", "alter materialized view", "drop materialized view", "create scheduled query",
	"show locks", "show index", "show indexes", "show formatted", "show grant", "show role", "show roles",
	"show current roles", "show principals", "show compactions", "show transactions", "show conf", "show materialized views",
}

func (p *parser) refuseAny(prefix string, phrases []string) {
	for _, phrase := range phrases {
		if p.at(strings.Fields(phrase)...) {
			refuse(p.here(), prefix+strings.ToUpper(phrase))
		}
	}
}

func (p *parser) statement() Statement {
	defer p.leave(p.enter())
	at := p.here()
	if t := p.peek(0); t.in(queryStarts) || t.is("(") || t.is("insert") || t.is("values") || t.is("map") || t.is("reduce") {
		return p.queryOrInsert()
	}
	if verb := p.acceptAny("update", "delete", "merge"); verb != "" {
		fault := diag.Errorf(at.Pos, 10294, "Attempt to do update or delete using transaction manager that does not "+
			"support these operations: %s is not supported by the embedded engine", strings.ToUpper(verb))
		panic(bailout{fault.Because(diag.ErrUnsupported).WithRemedy("Rewrite the table or partition with INSERT OVERWRITE")})
	}
	p.refuseAny("", unsupported)
	switch p.acceptAny("create", "drop", "alter", "show", "describe", "desc", "explain", "use", "load", "truncate", "msck", "analyze", "reload") {
	case "create":
		return p.create(at)
	case "drop":
		return p.drop(at)
	case "alter":
		return p.alter(at)
	case "show":
		return p.showStatement(at)
	case "describe", "desc":
		return p.describe(at)
	case "explain":
		return p.explain(at)
	case "use":
		return &Use{at, p.name()}
	case "load":
		return p.load(at)
	case "truncate":
		p.accept("table")
		return &Truncate{at, p.tableName(), p.partition()}
	case "msck":
		return p.repair(at)
	case "analyze":
		return p.analyze(at)
	case "reload":
		p.acceptAny("function", "functions")
		return &ReloadFunctions{at}
	}
	p.unrecognized("")
	return nil
}

func (p *parser) queryOrInsert() Statement {
	at := p.here()
	with := p.with()
	insert := &Insert{At: at, With: with}
	switch {
	case p.at("insert"):
		insert.Branches = []InsertBranch{{p.insertTarget(), p.query()}}
		return insert
	case !p.accept("from"):
		return p.restOfQuery(at, with, p.queryTerm())
	}
	if insert.From = p.source(); !p.at("insert") {
		return p.restOfQuery(at, with, p.selectBlock(insert.From))
	}
	for p.at("insert") {
		target := p.insertTarget()
		query := &Query{At: p.here(), Body: p.selectBlock(insert.From)}
		p.clauses(query)
		insert.Branches = append(insert.Branches, InsertBranch{target, query})
	}
	return insert
}

func (p *parser) insertTarget() InsertTarget {
	target := InsertTarget{At: p.here()}
	p.expect("insert")
	target.Overwrite = p.expectAny("into", "overwrite") == "overwrite"
	if target.Overwrite && (p.at("directory") || p.at("local", "directory")) {
		directory := &Directory{Local: p.accept("local"), Path: p.stringAfter("directory")}
		directory.Storage = Storage{p.rowFormat(), p.fileFormat()}
		target.Directory = directory
		return target
	}
	p.accept("table")
	target.Table, target.Columns, target.Partition = p.tableName(), p.names(), p.partition()
	if target.IfNotExists = p.accept("if", "not", "exists"); target.Columns == nil {
		target.Columns = p.names()
	}
	return target
}

// partition reads: [PARTITION "(" column [operator value] {"," ...} ")"].
func (p *parser) partition() PartitionSpec {
	if !p.at("partition", "(") {
		return nil
	}
	p.next++
	return enclosed(p, func() PartitionValue {
		entry := PartitionValue{At: p.here(), Column: p.name()}
		if operator := p.infixAhead(); operator.level == comparisonLevel && p.peek(0).kind == symbolToken && operator.op != OpNot {
			p.next++
			entry.Op, entry.Value = operator.op, foldSign(p.expr())
		}
		return entry
	})
}

func foldSign(value Expr) Expr {
	if minus, ok := value.(*Unary); ok && minus.Op == OpMinus {
		if number, ok := minus.Operand.(*Literal); ok && number.Kind >= IntegerLiteral && number.Kind <= DoubleLiteral {
			return &Literal{minus.At, number.Kind, "-" + number.Text}
		}
	}
	return value
}

var (
	explainModes   = words("extended formatted dependency authorization analyze logical cbo ast locks vectorization reoptimization")
	explainDetails = words("only summary operator expression detail cost joincost")
)

func (p *parser) explain(at At) Statement {
	explain := &Explain{At: at}
	for p.peek(0).in(explainModes) && !p.at("analyze", "table") || explain.Mode != "" && p.peek(0).in(explainDetails) {
		if word := p.take(); explain.Mode == "" {
			explain.Mode = word.text
		}
	}
	explain.Statement = p.statement()
	return explain
}

func (p *parser) load(at At) Statement {
	p.expect("data")
	load := &Load{At: at, Local: p.accept("local")}
	p.expect("inpath")
	load.Path, load.Overwrite = p.string(), p.accept("overwrite")
	p.expect("into", "table")
	load.Table, load.Partition = p.tableName(), p.partition()
	p.refuseAny("LOAD DATA ... ", []string{"inputformat"})
	return load
}

func (p *parser) repair(at At) Statement {
	repair := &Repair{At: at, Repair: p.accept("repair")}
	p.expect("table")
	repair.Table = p.tableName()
	direction := p.acceptAny("add", "drop", "sync")
	if direction != "" {
		p.expect("partitions")
	}
	repair.Add, repair.Drop = direction != "drop", direction == "drop" || direction == "sync"
	return repair
}

func (p *parser) analyze(at At) Statement {
	p.expect("table")
	analyze := &Analyze{At: at, Table: p.tableName(), Partition: p.partition()}
	p.expect("compute", "statistics")
	if analyze.ForColumns = p.accept("for", "columns"); analyze.ForColumns && p.peek(0).isName() && !p.at("noscan") {
		analyze.Columns = list(p, p.name)
	}
	analyze.NoScan = p.acceptAny("noscan", "partialscan") != ""
	return analyze
}

func (p *parser) createMacro(at At) Statement {
	macro := &CreateMacro{At: at, Name: p.name()}
	if !p.accept("(", ")") {
		macro.Parameters = enclosed(p, func() types.Field { return types.Field{Name: p.name(), Type: p.dataType()} })
	}
	start := p.here()
	macro.Body = p.expr()
	macro.Text = p.since(start)
	return macro
}

func (p *parser) createFunction(at At, temporary bool) Statement {
	function := &CreateFunction{At: at, Name: p.functionName(), Temporary: temporary}
	p.expect("as")
	if function.Class = p.string(); p.accept("using") {
		function.Resources = list(p, func() string {
			p.expectAny("jar", "file", "archive")
			return p.string()
		})
	}
	return function
}
