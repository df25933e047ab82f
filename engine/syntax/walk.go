package syntax

import "reflect"

// Walk visits the parts of a statement, each before those inside it. A part is given by its pointer.
func Walk(statement Statement, visit func(Node)) { walk(reflect.ValueOf(statement), visit) }

func walk(value reflect.Value, visit func(Node)) {
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		if !value.IsNil() {
			walk(value.Elem(), visit)
		}
	case reflect.Slice:
		for i := range value.Len() {
			walk(value.Index(i), visit)
		}
	case reflect.Struct:
		if !value.CanInterface() || !value.CanAddr() || value.Type() == reflect.TypeFor[At]() {
			return
		}
		if node, ok := value.Addr().Interface().(Node); ok {
			visit(node)
		}
		for i := range value.NumField() {
			walk(value.Field(i), visit)
		}
	default:
	}
}
