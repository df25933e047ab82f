package web

import (
	"net/http"
	"strings"
	"time"

	"flowd/internal/auth"
	"flowd/internal/service"
)

func (d *dashboard) pools(w http.ResponseWriter, r *http.Request) error {
	pools, err := d.service.Pools(r.Context())
	if err != nil {
		return err
	}
	return render(w, http.StatusOK, "pools.html", struct {
		frame
		Pools []service.Pool
	}{newFrame(r, "admin", "Pools").onTab("pools"), pools})
}

func (d *dashboard) tokens(w http.ResponseWriter, r *http.Request) error {
	tokens, err := d.service.Tokens(r.Context())
	if err != nil {
		return err
	}
	return render(w, http.StatusOK, "tokens.html", struct {
		frame
		Tokens []auth.Token
		Roles  []auth.Role
		Now    time.Time
	}{newFrame(r, "admin", "Tokens").onTab("tokens"), tokens, auth.Roles, time.Now()})
}

func (d *dashboard) audit(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	log, err := d.service.Audit(r.Context(), service.AuditRequest{
		Caller: strings.TrimSpace(query.Get("caller")), Target: strings.TrimSpace(query.Get("target")), Paging: service.Paging{Cursor: query.Get("cursor")},
	})
	if err != nil {
		return err
	}
	return render(w, http.StatusOK, "audit.html", struct {
		frame
		service.AuditPage
	}{newFrame(r, "admin", "Audit log").onTab("audit"), log})
}
