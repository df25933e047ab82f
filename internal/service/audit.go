package service

import (
	"context"

	"flowd/internal/auth"
	"flowd/store"
)

// AuditEntry says who asked for a change, and whether they were refused.
type AuditEntry = store.AuditEntry

// AuditRequest selects entries of the audit log. A zero field selects all.
type AuditRequest struct {
	Caller, Target string
	Paging
}

// AuditPage is a part of the audit log.
type AuditPage struct {
	Entries []AuditEntry `json:"entries"`
	Next    string       `json:"next,omitempty"`
}

// Audit gives a page of the audit log, newest first.
func (s *Service) Audit(ctx context.Context, request AuditRequest) (AuditPage, error) {
	if err := auth.Need(ctx, auth.Admin); err != nil {
		return AuditPage{}, err
	}
	entries, next, err := newestFirst(request.Paging, func(before int64, limit int) ([]AuditEntry, error) {
		return s.store.AuditLog(ctx, store.AuditFilter{Caller: request.Caller, Target: request.Target, Before: before, Limit: limit})
	}, func(entry AuditEntry) int64 { return entry.Seq })
	return AuditPage{Entries: entries, Next: next}, err
}

// RecordLogin writes a login to the dashboard to the audit log. It is refused to a caller without a role.
func (s *Service) RecordLogin(ctx context.Context) error {
	return s.permit(ctx, auth.Viewer, "login", "")
}
