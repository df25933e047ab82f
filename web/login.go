package web

import (
	"errors"
	"net/http"

	"github.com/go-chi/chi/v5"

	"flowd/internal/auth"
)

// mountLogin adds the routes by which a browser gets and loses its session.
func (d *dashboard) mountLogin(router chi.Router) {
	router.Get("/login", d.handle(d.loginByLink))
	router.Get(auth.OIDCPath, d.handle(d.visitProvider))
	router.Get(auth.OIDCCallbackPath, d.handle(d.returnFromProvider))
	router.With(d.guard.Require(d.refuse)).Post("/logout", func(w http.ResponseWriter, r *http.Request) {
		d.guard.Logout(w)
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
}

func (d *dashboard) loginByLink(w http.ResponseWriter, r *http.Request) error {
	caller, err := d.guard.Login(w, r)
	if err == nil {
		return d.welcome(w, r, caller)
	}
	// A browser that is logged in may open its used link again.
	if _, refusal := d.guard.Check(r); refusal != nil {
		return err
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
	return nil
}

func (d *dashboard) visitProvider(w http.ResponseWriter, r *http.Request) error {
	page, err := d.guard.BeginOIDC(w, r)
	if err == nil {
		http.Redirect(w, r, page, http.StatusSeeOther)
	}
	return err
}

func (d *dashboard) returnFromProvider(w http.ResponseWriter, r *http.Request) error {
	caller, err := d.guard.FinishOIDC(w, r)
	if errors.Is(err, auth.ErrForbidden) {
		_ = d.service.RecordLogin(auth.WithCaller(r.Context(), caller)) // it is refused there too
	}
	if err != nil {
		return err
	}
	return d.welcome(w, r, caller)
}

func (d *dashboard) welcome(w http.ResponseWriter, r *http.Request, caller auth.Caller) error {
	if err := d.service.RecordLogin(auth.WithCaller(r.Context(), caller)); err != nil {
		d.guard.Logout(w)
		return err
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
	return nil
}
