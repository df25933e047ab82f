package el

import "slices"

// Part is a run of plain text, or one expression.
type Part struct {
	// Text is the plain text, or what stands between the expression's braces.
	Text         string
	IsExpression bool
	// Offset is where the part begins.
	Offset int
	// Calls and Variables name those that the expression uses.
	Calls, Variables []string
	// IsVariable says that the expression is a variable and no more.
	IsVariable bool
	// Chooses says that it may leave some of its operands alone.
	Chooses bool
	// IsBoolean says that it is a comparison or a logical operation.
	IsBoolean bool
}

// Split divides a text into its parts. Its errors match ErrSyntax.
func Split(text string, syntax Syntax) ([]Part, error) {
	var parts []Part
	for p := (&parser{text: text, syntax: syntax}); p.at < len(text); {
		part := Part{Offset: p.at, IsExpression: p.opensAt(p.at)}
		p.template = &Template{}
		root, err := p.part()
		if err != nil {
			return nil, err
		}
		if plain, ok := root.(literal); ok && !part.IsExpression {
			part.Text = ToString(plain.value)
		} else {
			part.Text = text[part.Offset+len("${") : p.at-len("}")]
		}
		for _, c := range p.template.calls {
			part.Calls = append(part.Calls, c.name)
		}
		for _, reference := range p.template.references {
			part.Variables = append(part.Variables, reference.Path[0])
		}
		_, part.IsVariable = root.(variable)
		part.Chooses, part.IsBoolean = chooses(root), isBoolean(root)
		parts = append(parts, part)
	}
	return parts, nil
}

func chooses(n node) bool {
	switch n := n.(type) {
	case *choice:
		return true
	case *binary:
		return n.operator == "&&" || n.operator == "||" || chooses(n.left) || chooses(n.right)
	case *unary:
		return chooses(n.operand)
	case *index:
		return chooses(n.base) || chooses(n.key)
	case *call:
		return slices.ContainsFunc(n.args, chooses)
	}
	return false
}

func isBoolean(n node) bool {
	switch n := n.(type) {
	case *binary:
		return precedence[n.operator] < precedence["+="]
	case *unary:
		return n.operator != "-"
	case *call:
		return n.name == "fs:exists" || n.name == "fs:isDir" || n.name == "hcat:exists"
	}
	return false
}
