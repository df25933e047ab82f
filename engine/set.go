package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"flowd/engine/settings"
)

// set runs SET, which assigns, prints one name, or lists them all.
func (s *Session) set(st *statement) error {
	left, _, assigns := strings.Cut(st.text.Value, "=")
	written := strings.TrimSpace(left[len("set"):])
	switch {
	case !assigns && (written == "" || written == "-v"):
		return s.listVariables(written == "-v", st.out)
	case strings.ContainsAny(written, " \t\n") && (!assigns || strings.Contains(written, "\n")):
		return fmt.Errorf("cannot recognize the name %q in SET; write SET name=value; with a semicolon at its end", written)
	case !assigns:
		return s.printVariable(written, st.out)
	}
	// As in Hive, the value is expanded at once and the name never.
	if err := s.variables.expand(st.text, len(left)+1); err != nil {
		return err
	}
	value := strings.TrimSpace(st.text.Value[len(left)+1:])
	space, name := s.variables.split(written)
	switch {
	case name == "":
		return errors.New("SET needs a name before the equals sign")
	case space == envSpace:
		return errors.New("env:* variables can not be set")
	case space == hivevarSpace || space == systemSpace:
		s.variables.spaces[space][name] = value
		return nil
	}
	return s.setConf(name, value, st.out)
}

func (s *Session) setConf(key, value string, out *statementSink) error {
	revealed, err := s.variables.data.Reveal(value)
	if err == nil {
		err = s.settings.Set(key, revealed)
	}
	if err != nil {
		return err
	}
	if settings.Unknown(key) {
		out.Warn(unknownSetting(key))
	}
	fromData := s.variables.spaces[hiveconfSpace]
	if delete(fromData, key); revealed != value {
		fromData[key] = value
	}
	return nil
}

var undefinedAs = map[string]string{
	hivevarSpace: "hive variable", hiveconfSpace: "hive configuration variable",
	systemSpace: "system property", envSpace: "environmental variable",
}

// printVariable fails on an unknown name only if it has a namespace, as Hive does.
func (s *Session) printVariable(written string, out *statementSink) error {
	space, _ := s.variables.split(written)
	value, known := s.variables.lookup(written)
	if setting, set := s.variables.lookup(hiveconfSpace + ":" + written); space == "" && set {
		value, known = setting, true
	}
	switch {
	case !known && space != "":
		return fmt.Errorf("%s is undefined as a %s", written, undefinedAs[space])
	case !known:
		return out.Row([]string{written + " is undefined"})
	}
	value, err := s.variables.data.Reveal(value)
	if err != nil {
		return err
	}
	return out.Row([]string{written + "=" + value})
}

// listVariables leaves out the environment, which often holds credentials and would reach records and logs.
func (s *Session) listVariables(withDefaults bool, out *statementSink) error {
	names := s.settings.Keys(withDefaults)
	for _, space := range []string{hivevarSpace, systemSpace} {
		for _, name := range slices.Sorted(maps.Keys(s.variables.spaces[space])) {
			names = append(names, space+":"+name)
		}
	}
	for _, name := range names {
		if err := s.printVariable(name, out); err != nil {
			return err
		}
	}
	return nil
}

// reset gives the named settings, or all, the values that the session started with.
func (s *Session) reset(keys []string) {
	if len(keys) == 0 {
		keys = s.settings.Keys(false)
		clear(s.variables.spaces[hiveconfSpace])
	}
	for _, key := range keys {
		s.settings.Restore(key, s.initial)
		delete(s.variables.spaces[hiveconfSpace], key)
	}
}
