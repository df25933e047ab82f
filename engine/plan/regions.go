package plan

import (
	"slices"
	"strconv"
	"strings"

	"flowd/engine/syntax"
	"flowd/engine/types"
	"flowd/internal/lineage"
)

// maxFilterText is the longest condition that a statement's record keeps. Without it a read counts for all of its regions.
const maxFilterText = 4000

// Regions gives the partitions that a scan asks for, whether they exist or not. Where ranges cannot say exactly
// that, they say more, and the filter holds the conditions that narrow them.
func (s *Scan) Regions() ([]lineage.Region, *lineage.Filter) {
	regions := []lineage.Region{s.everything()}
	var rest []Expr
	for _, condition := range Conjuncts(s.Pruning) {
		own, exact := s.regionsOf(condition)
		var narrowed bool
		if regions, narrowed = intersect(regions, own); !exact || !narrowed {
			rest = append(rest, condition)
		}
	}
	condition := Connect("and", rest)
	filter := &lineage.Filter{Text: HiveQL(condition), Types: map[string]string{}}
	if condition == nil || len(filter.Text) > maxFilterText {
		return regions, nil
	}
	for _, key := range s.Keys {
		if Mentions(condition, []*Column{key}) {
			filter.Types[key.Name] = key.Type.String()
		}
	}
	return regions, filter
}

func (s *Scan) everything() lineage.Region {
	region := make(lineage.Region, len(s.Keys))
	for i, key := range s.Keys {
		region[i].Key = key.Name
	}
	return region
}

// regionsOf encloses the partitions that meet a condition, and tells whether it holds no others.
func (s *Scan) regionsOf(condition Expr) (regions []lineage.Region, exact bool) {
	all := []lineage.Region{s.everything()}
	if constant, ok := condition.(*Const); ok {
		if constant.Value.Nulls[0] || constant.Value.Ints[0] == 0 {
			return nil, true
		}
		return all, true
	}
	call, ok := condition.(*Call)
	if !ok {
		return all, false
	}
	switch args := call.Args; call.Name {
	case "and":
		regions, exact = all, true
		for _, arg := range args {
			own, ownExact := s.regionsOf(arg)
			regions, ok = intersect(regions, own)
			exact = exact && ownExact && ok
		}
		return regions, exact
	case "or", "in":
		exact = true
		for i, arg := range args {
			if call.Name == "in" {
				if arg = (&Call{Name: "=", Args: []Expr{args[0], arg}}); i == 0 {
					continue
				}
			}
			own, ownExact := s.regionsOf(arg)
			if regions, exact = append(regions, own...), exact && ownExact; len(regions) > lineage.MaxRegions {
				return all, false
			}
		}
		return regions, exact
	case "between":
		return s.regionsOf(&Call{Name: "and", Args: []Expr{&Call{Name: ">=", Args: args[:2]}, &Call{Name: "<=", Args: []Expr{args[0], args[2]}}}})
	case "=", "<=>", "<", "<=", ">", ">=":
		operator, key, bound := call.Name, args[0], args[1]
		if _, mirrored := key.(*Const); mirrored {
			operator, key, bound = mirror.Replace(operator), bound, key
		}
		return all, s.restrict(all[0], operator, key, bound)
	}
	return all, false
}

var mirror = strings.NewReplacer("<=>", "<=>", "<", ">", ">", "<")

// restrict narrows a region as far as it can to key operator bound, and tells whether that is exact.
func (s *Scan) restrict(region lineage.Region, operator string, key, bound Expr) bool {
	if cast, ok := key.(*Call); ok && cast.Name == CastName {
		key = cast.Args[0]
	}
	ref, isRef := key.(*Ref)
	constant, isConstant := bound.(*Const)
	if !isRef || !isConstant || constant.Value.Nulls[0] || !slices.Contains(s.Keys, ref.Column) {
		return false
	}
	r := &region[slices.Index(s.Keys, ref.Column)]
	stored, compared, value, exact := ref.Type(), constant.Type(), constant.Value.Text(0), true
	plainText := func(t types.Type) bool { return t.IsText() && t.Kind != types.Char }
	upper := value
	switch {
	case value == "":
		return false
	case plainText(stored) && compared.Kind == types.String, stored.Kind == types.Date && compared.Kind == types.Date:
	case plainText(stored) && compared.Kind == types.Date:
		upper, exact = value+lineage.AnyTime, false
	case stored.IsInteger() && compared.IsInteger() && compared.Bits() >= stored.Bits():
		r.Numeric = true
	case (stored.IsInteger() || plainText(stored)) && compared.Kind == types.Double:
		value = strconv.FormatFloat(constant.Value.Floats[0], 'f', -1, 64)
		r.Numeric, upper = true, value
	default:
		return false
	}
	if operator != "<" && operator != "<=" {
		r.From, r.AfterFrom = value, operator == ">"
	}
	if operator == "<" {
		r.To, r.BeforeTo = value, true
	} else if operator[0] != '>' {
		r.To = upper
	}
	return exact
}

// intersect gives what is in both lists. If it reports false, it gives more than that.
func intersect(a, b []lineage.Region) (both []lineage.Region, exact bool) {
	exact = true
	for _, x := range a {
		for _, y := range b {
			region := make(lineage.Region, len(x))
			for i := range region {
				var ok bool
				region[i], ok = x[i].Narrow(y[i])
				exact = exact && ok
			}
			if region.Empty() {
				continue
			}
			if both = append(both, region); len(both) > lineage.MaxRegions {
				return a, false
			}
		}
	}
	return both, exact
}

// HiveQL spells a condition on partition keys so that it can be analyzed again. Nil gives "".
func HiveQL(e Expr) string {
	switch e := e.(type) {
	case *Ref:
		return "`" + strings.ReplaceAll(e.Column.Name, "`", "``") + "`"
	case *Const:
		if e.Value.Nulls[0] {
			return "NULL"
		}
		switch text := e.Value.Text(0); e.Type().Kind {
		case types.Boolean, types.Int:
			return text
		case types.String:
			return "'" + syntax.Escape(text) + "'"
		default:
			return "CAST('" + syntax.Escape(text) + "' AS " + e.Type().String() + ")"
		}
	case *Call:
		args := make([]string, len(e.Args))
		for i, arg := range e.Args {
			args[i] = HiveQL(arg)
		}
		return spellCall(e, args)
	}
	return ""
}

func spellCall(call *Call, args []string) string {
	switch name := call.Name; {
	case name == CastName:
		return "CAST(" + args[0] + " AS " + call.Type().String() + ")"
	case name == "in":
		return "(" + args[0] + " IN (" + strings.Join(args[1:], ", ") + "))"
	case name == "between":
		return "(" + args[0] + " BETWEEN " + args[1] + " AND " + args[2] + ")"
	case name == "when" || name == "case":
		return spellCase(args, name == "case")
	case name == "not":
		return "(NOT " + args[0] + ")"
	case len(args) > 1 && (name[0] < 'a' || name[0] > 'z' || slices.Contains([]string{"and", "or", "like", "rlike", "regexp", "div"}, name)):
		return "(" + strings.Join(args, " "+strings.ToUpper(name)+" ") + ")"
	default:
		return name + "(" + strings.Join(args, ", ") + ")"
	}
}

func spellCase(args []string, hasSubject bool) string {
	text := "CASE"
	if hasSubject {
		text, args = text+" "+args[0], args[1:]
	}
	for ; len(args) > 1; args = args[2:] {
		text += " WHEN " + args[0] + " THEN " + args[1]
	}
	if len(args) == 1 {
		text += " ELSE " + args[0]
	}
	return text + " END"
}
