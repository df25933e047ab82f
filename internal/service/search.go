package service

import (
	"context"

	"flowd/internal/auth"
	"flowd/store"
)

// RunSearch selects a page of runs by its offset, and FoundRuns is that page with the total.
type (
	RunSearch = store.Search
	FoundRuns = store.Found
)

// Search is List for a client that needs totals, which cost a look at every run that is selected.
func (s *Service) Search(ctx context.Context, search RunSearch) (FoundRuns, error) {
	if err := auth.Need(ctx, auth.Viewer); err != nil {
		return FoundRuns{}, err
	}
	return s.store.Search(ctx, search)
}
