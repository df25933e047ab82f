package service_test

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"flowd/internal/auth"
)

// Context is that of an admin's requests.
func (s *site) Context() context.Context { return s.as(auth.Admin) }

func (s *site) as(role auth.Role) context.Context {
	return auth.WithCaller(s.T.Context(), auth.Caller{Name: "an-" + string(role), Role: role, Via: "token"})
}

// open lists the methods that anyone may call.
var open = map[string]bool{"Close": true, "Ready": true, "ActiveToken": true}

func TestEveryOperationRefusesARequestWithoutACaller(t *testing.T) {
	service := reflect.ValueOf(newSite(t).Service)
	for method, call := range service.Methods() {
		if open[method.Name] {
			continue
		}
		kind := call.Type()
		if kind.NumIn() == 0 || kind.In(0) != reflect.TypeFor[context.Context]() {
			t.Errorf("%s takes no context, so it cannot know its caller", method.Name)
			continue
		}
		args := []reflect.Value{reflect.ValueOf(t.Context())}
		for i := 1; i < kind.NumIn() && (i < kind.NumIn()-1 || !kind.IsVariadic()); i++ {
			args = append(args, reflect.Zero(kind.In(i)))
		}
		results := call.Call(args)
		if err, _ := results[len(results)-1].Interface().(error); !errors.Is(err, auth.ErrForbidden) {
			t.Errorf("%s gives %v: it must begin with auth.Need or permit", method.Name, err)
		}
	}
}
