package syntax

import (
	"flowd/engine/diag"
	"flowd/engine/types"
)

var plainTypes = map[string]types.Kind{
	"void": types.Void, "boolean": types.Boolean, "tinyint": types.TinyInt, "smallint": types.SmallInt, "int": types.Int,
	"integer": types.Int, "bigint": types.BigInt, "float": types.Float, "real": types.Float, "double": types.Double,
	"string": types.String, "binary": types.Binary, "date": types.Date, "timestamp": types.Timestamp,
	"interval_year_month": types.YearMonthInterval, "interval_day_time": types.DayTimeInterval,
}

// maxTypeDepth is the nesting past which Hive cannot store a type as text.
const maxTypeDepth = 100

func (p *parser) dataType() types.Type { return p.nestedType(0) }

func (p *parser) nestedType(depth int) types.Type {
	at := p.here()
	if depth > maxTypeDepth {
		p.failAt(int(at.Pos), "the type is nested more than %d levels deep", maxTypeDepth)
	}
	switch {
	case p.at("timestamp", "with"), p.at("timestamplocaltz"):
		refuse(at, "TIMESTAMP WITH LOCAL TIME ZONE")
	case p.at("uniontype"):
		refuse(at, "UNIONTYPE")
	case p.accept("double", "precision"):
		return types.Of(types.Double)
	case p.acceptAny("decimal", "numeric", "dec") != "":
		return p.decimalType(at)
	case p.accept("varchar"):
		return p.sizedType(at, types.Varchar, "Varchar", types.MaxVarcharLength)
	case p.accept("char"):
		return p.sizedType(at, types.Char, "Char", types.MaxCharLength)
	case p.accept("array", "<"):
		element := p.nestedType(depth + 1)
		p.expect(">")
		return types.ArrayOf(element)
	case p.accept("map", "<"):
		key := p.nestedType(depth + 1)
		if key.IsComplex() {
			p.failAt(int(at.Pos), "cannot recognize input near '%s' in primitive type specification: a map's key cannot be complex", key.Kind)
		}
		p.expect(",")
		value := p.nestedType(depth + 1)
		p.expect(">")
		return types.MapOf(key, value)
	case p.accept("struct", "<"):
		fields := list(p, func() types.Field { return p.structField(depth + 1) })
		p.expect(">")
		return types.StructOf(fields...)
	}
	kind, ok := plainTypes[p.peek(0).text]
	if !ok || p.peek(0).kind != wordToken {
		p.unrecognized(" in column type")
	}
	p.next++
	return types.Of(kind)
}

func (p *parser) structField(depth int) types.Field {
	name := p.name()
	p.expect(":")
	field := types.Field{Name: name, Type: p.nestedType(depth)}
	p.stringAfter("comment")
	return field
}

func (p *parser) decimalType(at At) types.Type {
	var precision, scale int64 = 10, 0
	if p.accept("(") {
		if precision = p.integer(); p.accept(",") {
			scale = p.integer()
		}
		p.expect(")")
	}
	if precision < 1 || precision > types.MaxPrecision {
		panic(bailout{diag.Errorf(at.Pos, 0, "Decimal precision out of allowed range [1,%d]", types.MaxPrecision)})
	}
	if scale > precision {
		panic(bailout{diag.Errorf(at.Pos, 0, "Decimal scale must be less than or equal to precision")})
	}
	return types.DecimalOf(int(precision), int(scale))
}

func (p *parser) sizedType(at At, kind types.Kind, name string, limit int64) types.Type {
	p.expect("(")
	length := p.integer()
	p.expect(")")
	if length < 1 || length > limit {
		panic(bailout{diag.Errorf(at.Pos, 0, "%s length %d out of allowed range [1, %d]", name, length, limit)})
	}
	return types.Type{Kind: kind, Length: int(length)}
}
