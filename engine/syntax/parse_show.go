package syntax

func (p *parser) showStatement(at At) Statement {
	switch {
	case p.acceptAny("databases", "schemas") != "":
		return &ShowDatabases{at, p.pattern()}
	case p.at("tables"), p.at("views"):
		return &ShowTables{At: at, Views: p.take().text == "views", Database: p.inDatabase(), Pattern: p.pattern()}
	case p.accept("table", "extended"):
		return &ShowTables{At: at, Extended: true, Database: p.inDatabase(), Pattern: p.pattern(), Partition: p.partition()}
	case p.accept("columns"):
		p.expectAny("from", "in")
		table := p.tableName()
		if database := p.inDatabase(); database != "" {
			table.Database = database
		}
		return &ShowColumns{at, table, p.pattern()}
	case p.accept("partitions"):
		show := &ShowPartitions{at, p.tableName(), p.partition()}
		p.refuseAny("SHOW PARTITIONS ... ", []string{"where", "order by", "limit"})
		return show
	case p.accept("tblproperties"):
		show := &ShowProperties{At: at, Table: p.tableName()}
		if p.accept("(") {
			show.Key = p.string()
			p.expect(")")
		}
		return show
	case p.accept("create", "table"):
		return &ShowCreateTable{at, p.tableName()}
	case p.accept("create", "database"), p.accept("create", "schema"):
		return &ShowCreateDatabase{at, p.name()}
	case p.accept("functions"):
		return &ShowFunctions{At: at, Like: p.at("like"), Pattern: p.pattern()}
	}
	p.unrecognized(" in ddl statement")
	return nil
}

func (p *parser) inDatabase() string {
	if p.acceptAny("from", "in") == "" {
		return ""
	}
	return p.name()
}

// pattern reads: [[LIKE] (string | name)].
func (p *parser) pattern() string {
	like := p.accept("like")
	switch t := p.peek(0); {
	case t.kind == stringToken:
		return p.string()
	case like || t.isName():
		return p.name()
	}
	return ""
}

func (p *parser) describe(at At) Statement {
	// Each of these words is a table's name when nothing follows it.
	modifier := func(word string) bool { return p.peek(1).kind != endToken && !p.peek(1).is(".") && p.accept(word) }
	switch {
	case modifier("database"), modifier("schema"):
		return &DescribeDatabase{At: at, Extended: modifier("extended"), Name: p.name()}
	case modifier("function"):
		describe := &DescribeFunction{At: at, Extended: modifier("extended")}
		if t := p.peek(0); t.isName() || t.kind == endToken {
			describe.Name = p.functionName()
		} else {
			describe.Name = p.take().text
		}
		return describe
	}
	describe := &Describe{At: at, Extended: modifier("extended"), Formatted: modifier("formatted")}
	modifier("pretty")
	describe.Table, describe.Partition = p.tableName(), p.partition()
	for more := p.peek(0).isName() && !p.at("partition", "(") || p.accept("."); more; more = p.accept(".") {
		if p.accept("$") {
			describe.Column = append(describe.Column, "$"+p.expectAny("elem", "key", "value")+"$")
			p.expect("$")
		} else {
			describe.Column = append(describe.Column, p.name())
		}
	}
	if describe.Partition == nil {
		describe.Partition = p.partition()
	}
	return describe
}
