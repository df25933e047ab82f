package workflow

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"
)

var secretName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w.-]*$`) })

// secretMark begins what stands for a named secret in an evaluated action, which is stored. It holds the attempt's
// id, which nobody knows beforehand, so no parameter can pass for one.
func secretMark(attemptID string) string { return "<" + secretTag(attemptID) + " " }

// secretTag is the part of the mark that is still there after a function such as urlEncode.
func secretTag(attemptID string) string { return "secret-" + attemptID }

// WithSecrets lets the texts of an attempt's action name secrets. RevealSecrets then puts in their values.
func (s Scope) WithSecrets(attemptID string) Scope {
	job := *s.job
	job.Secret = func(name string) (string, error) {
		if !secretName().MatchString(name) {
			return "", fmt.Errorf("%q cannot be the name of a secret: use letters, digits and _ . -", name)
		}
		return secretMark(attemptID) + name + ">", nil
	}
	s.job = &job
	return s
}

// RevealSecrets gives a copy of an evaluated action with the values of the secrets that it names, and those values.
func (a *Action) RevealSecrets(attemptID string, read func(name string) (string, error)) (*Action, []string, error) {
	var values []string
	revealed, mark := *a, secretMark(attemptID)
	err := rewriteTexts(reflect.ValueOf(&revealed).Elem(), func(t Text) (Text, error) {
		uses := strings.Count(t.Value, secretTag(attemptID))
		switch parts := strings.Split(t.Value, mark); {
		case uses == 0:
		case uses != len(parts)-1:
			return t, errors.New("a secret cannot be passed to a function; keep it in the form in which it is needed")
		case a.SubWorkflow != nil:
			return t, errors.New("a secret cannot be passed to a sub-workflow, whose properties are stored; name it in that workflow")
		default:
			t.Value = parts[0]
			for _, part := range parts[1:] {
				name, rest, _ := strings.Cut(part, ">")
				value, err := read(name)
				if err != nil {
					return t, err
				}
				t.Value, values = t.Value+value+rest, append(values, value)
			}
		}
		return t, nil
	})
	return &revealed, values, err
}
