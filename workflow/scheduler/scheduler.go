// Package scheduler drives runs: it feeds events to their state machines, saves what changed, and only then acts.
package scheduler
