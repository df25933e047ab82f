package types

import (
	"fmt"
	"slices"
)

// MarshalText stores a kind by its name, so that what is on disk does not depend on the order of the constants.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (k *Kind) UnmarshalText(text []byte) error {
	index := slices.Index(kindNames[:], string(text))
	if index < 0 {
		return fmt.Errorf("unknown kind of type %q", text)
	}
	*k = Kind(index)
	return nil
}
