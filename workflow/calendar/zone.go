// Package calendar computes when schedules fire. It never reads the clock.
package calendar

import (
	"errors"
	"fmt"
	"sync"
	"time"
	_ "time/tzdata" // Schedules must work on machines without a zone database.
)

// ErrZone is the error for a time zone that does not exist.
var ErrZone = errors.New("unknown time zone")

// zones keeps loaded zones, since loading one reads a file.
var zones sync.Map

// Zone finds a time zone by its IANA name. The empty name is UTC.
func Zone(name string) (*time.Location, error) {
	if cached, ok := zones.Load(name); ok {
		return cached.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	// "Local" would make a schedule depend on the machine that runs it.
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("%w %q; use a name such as Europe/Berlin or UTC", ErrZone, name)
	}
	zones.Store(name, zone)
	return zone, nil
}
