// Package examples holds the example applications, which flowd init writes out.
package examples

import "embed"

// Files has a folder for each application.
//
//go:embed daily-sales daily-sales-oozie
var Files embed.FS
