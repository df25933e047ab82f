// Package smallset is a set for where there are very many, most of them with one element, for which a map
// would take ten times the memory.
package smallset

import (
	"iter"
	"maps"
)

// Set holds elements other than the zero value. The zero Set is empty. Like append, With and Without may
// reuse the set that they are given.
type Set[T comparable] struct {
	one  T
	many map[T]struct{}
}

// With adds an element.
func (s Set[T]) With(element T) Set[T] {
	switch {
	case s.Empty() || s.one == element:
		return Set[T]{one: element}
	case s.many == nil:
		s = Set[T]{many: map[T]struct{}{s.one: {}}}
	}
	s.many[element] = struct{}{}
	return s
}

// Without removes an element.
func (s Set[T]) Without(element T) Set[T] {
	if s.one == element {
		return Set[T]{}
	}
	delete(s.many, element)
	return s
}

// Empty reports whether there is no element.
func (s Set[T]) Empty() bool {
	var none T
	return s.one == none && len(s.many) == 0
}

// All gives the elements in no order.
func (s Set[T]) All() iter.Seq[T] {
	if s.many != nil || s.Empty() {
		return maps.Keys(s.many)
	}
	return func(yield func(T) bool) { yield(s.one) }
}
