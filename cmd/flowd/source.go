package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"flowd/internal/service"
	"flowd/workflow"
)

// sourceFlags are the flags that go with APP.
type sourceFlags struct {
	config  string
	defines defines
	allowed []string
}

func (f *sourceFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.config, "config", "c", "", "read job properties from `FILE`")
	f.defines.add(cmd)
}

// missing reports that nothing can name an application.
func (f *sourceFlags) missing(args []string) bool {
	return len(args) == 0 && f.config == "" && len(f.defines) == 0
}

func (f *sourceFlags) addAllow(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.allowed, "allow", nil, "let operators pass the values that match a regular expression, as `NAME=PATTERN` (repeatable)")
}

// source makes local paths absolute, since a server has its own working folder.
func (f *sourceFlags) source(args []string) (source service.Source, err error) {
	if source.Params, err = f.defines.params(); err != nil {
		return source, err
	}
	for _, allowed := range f.allowed {
		name, pattern, found := strings.Cut(allowed, "=")
		if !found || name == "" {
			return source, usagef("--allow %s: write it as --allow NAME=PATTERN", allowed)
		}
		source.Params[workflow.PatternPrefix+name] = pattern
	}
	if len(args) > 0 {
		if source.App, err = absolute(args[0]); err != nil {
			return source, err
		}
	}
	source.PropertiesFile, err = absolute(f.config)
	return source, err
}

func absolute(path string) (string, error) {
	if path == "" || strings.Contains(path, ":/") {
		return path, nil
	}
	return filepath.Abs(path)
}

// defines are the values of -D.
type defines []string

func (d *defines) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP((*[]string)(d), "define", "D", nil, "set a parameter or job property, as `KEY=VALUE` (repeatable)")
}

func (d defines) params() (map[string]string, error) {
	params := map[string]string{}
	for _, define := range d {
		key, value, found := strings.Cut(define, "=")
		if !found || key == "" {
			return nil, usagef("-D %s: write it as -D KEY=VALUE", define)
		}
		params[key] = value
	}
	return params, nil
}
