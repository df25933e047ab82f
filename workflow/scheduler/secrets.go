package scheduler

import (
	"slices"

	"flowd/workflow"
)

// codeSecret is the error code of an attempt whose secrets cannot be had.
const codeSecret = "SECRET"

// Escaper is an Action that writes values, and so secrets, in an escaped form of its own.
type Escaper interface {
	Escape(value string) string
}

// revealSecrets gives the attempt the values of the secrets that it names, and settles what is masked in all
// that it reports. The stored action keeps only their names.
func (e *execution) revealSecrets() error {
	a := e.attempt
	spec, named, err := a.Spec.RevealSecrets(a.ID, e.driver.scheduler.config.Secret)
	if err != nil {
		return Failf(codeSecret, "%s: %w", a.Step.Position, err)
	}
	a.Spec, e.named = spec, workflow.Secrets{}.With(named...)
	secrets := a.Log.Secrets.With(slices.Concat(named, spec.Credentials())...)
	if escaper, ok := e.action.(Escaper); ok {
		secrets = secrets.AlsoSpelled(escaper.Escape)
	}
	a.Log.Secrets = secrets
	return nil
}
