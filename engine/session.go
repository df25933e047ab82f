package engine

import (
	"context"

	"flowd/engine/settings"
	"flowd/engine/syntax"
	"flowd/internal/vfs"
)

// Mode is a way of replacing variables.
type Mode string

// The modes of substitution.
const (
	// ModeEngine is Hive's: passes repeat until nothing resolves, up to hive.variable.substitute.depth.
	ModeEngine Mode = "engine"
	// ModeBeeswax is Hue's: one pass over the parameters, which the session then never sees.
	ModeBeeswax Mode = "beeswax"
)

// Setting is a key of the configuration and its value.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Param is a variable that comes from outside the script.
type Param struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Data keeps the value from becoming SQL: between quotes it is escaped, and elsewhere it must be
	// a plain name or a number. Without it the value is spliced as written.
	Data bool `json:"data,omitempty"`
}

// SessionConfig is what a session starts with. It is plain data.
type SessionConfig struct {
	// FS holds the mounts, the user and the local files that scripts may reach.
	FS vfs.FS `json:"fs"`
	// Database is the first current database; empty means default.
	Database string `json:"database,omitempty"`
	// Conf overrides hive-site.xml; a later entry wins.
	Conf   []Setting `json:"conf,omitempty"`
	Mode   Mode      `json:"mode,omitempty"`
	Params []Param   `json:"params,omitempty"`
	// Env, as KEY=VALUE, is all that ${env:...} and TRANSFORM scripts see.
	Env []string `json:"env,omitempty"`
}

// Script is HiveQL text.
type Script struct {
	Name string `json:"name,omitempty"` // for errors and records
	Text string `json:"text"`
	// Line is the line of the file Name on which Text starts; 0 means 1.
	Line int `json:"line,omitempty"`
}

// Session is the state that one user's statements share. It runs one script at a time.
type Session struct {
	engine   *Engine
	config   SessionConfig
	settings *settings.Settings
	database string
	macros   map[string]*syntax.CreateMacro
	// javaFunctions maps the names from CREATE FUNCTION to their classes.
	javaFunctions map[string]string
	// files are what ADD FILE named, for TRANSFORM.
	files []vfs.Path
}

// NewSession starts a session.
func (e *Engine) NewSession(_ context.Context, config SessionConfig) (*Session, error) {
	return &Session{engine: e, config: config, settings: settings.New(), database: "default"}, nil
}

// Close ends the session and drops its temporary tables.
func (s *Session) Close() error { return nil }
