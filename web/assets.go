package web

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
	"sync"
	"time"

	"flowd/internal/display"
)

var (
	//go:embed assets/*.html
	pages embed.FS
	//go:embed assets/style.css
	style string
	//go:embed assets/script.js
	script string
	//go:embed assets/icon.svg
	icon []byte
)

// securityPolicy admits only our own style and script. They are part of each page, so that no route
// has to be open for the login page's sake.
var securityPolicy = sync.OnceValue(func() string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return base64.StdEncoding.EncodeToString(sum[:])
	}
	return fmt.Sprintf("default-src 'none'; style-src 'sha256-%s'; script-src 'sha256-%s'; img-src data:; "+
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'", hash(style), hash(script))
})

// templates are parsed at the first page, which other commands never pay for.
var templates = sync.OnceValue(func() *template.Template {
	iconURL := template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(icon))
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":     func() template.CSS { return template.CSS(style) },
		"script":    func() template.JS { return template.JS(script) },
		"icon":      func() template.URL { return iconURL },
		"elapsed":   display.Elapsed,
		"count":     display.Count[int],
		"count64":   display.Count[int64],
		"millis":    func(ms float64) string { return display.Duration(time.Duration(ms * float64(time.Millisecond))) },
		"join":      strings.Join,
		"firstLine": func(text string) string { line, _, _ := strings.Cut(text, "\n"); return line },
	}).ParseFS(pages, "assets/*.html"))
})
