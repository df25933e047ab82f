package syntax

import (
	"errors"

	"flowd/engine/diag"
)

func asDiag(err error) *diag.Error {
	fault, _ := errors.AsType[*diag.Error](err)
	return fault
}
