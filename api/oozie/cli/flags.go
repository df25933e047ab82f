package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// flag is written with one dash. It takes a value if it has an argument.
type flag struct{ name, argument, help string }

// The flags that several subcommands have.
var (
	configFlag    = flag{"config", "FILE", "the job's properties, as .properties or .xml"}
	propertyFlag  = flag{"D", "NAME=VALUE", "set a property of the job"}
	filterFlag    = flag{"filter", "FILTER", "NAME=VALUE pairs between semicolons"}
	offsetFlag    = flag{"offset", "N", "where the list begins"}
	lenFlag       = flag{"len", "N", "the length of the list"}
	printingFlags = []flag{
		{"verbose", "", "print more columns"},
		{"localtime", "", "print times in this machine's zone"},
		{"timezone", "ZONE", "print times in this zone (default $OOZIE_TIMEZONE, then GMT)"},
	}
)

// line is a parsed command line.
type line struct {
	flags map[string]string
	// properties are from -D and params from -P, each as NAME=VALUE.
	properties, params []string
	// args are the other words. All that follows -X is among them.
	args []string
}

func (l line) has(name string) bool {
	_, given := l.flags[name]
	return given
}

// value gives a flag's value, or else the first fallback that is not empty.
func (l line) value(name string, fallbacks ...string) string {
	return cmp.Or(l.flags[name], cmp.Or(fallbacks...))
}

func (l line) number(name string, fallback int) (int, error) {
	n, err := strconv.Atoi(l.value(name, strconv.Itoa(fallback)))
	if err != nil {
		return 0, fmt.Errorf("-%s must be a whole number, not %q", name, l.flags[name])
	}
	return n, nil
}

func (c command) ownFlags() []flag {
	var flags []flag
	for _, op := range c.operations {
		if op.name != "" {
			flags = append(flags, op.flag)
		}
	}
	return append(flags, c.options...)
}

// parse reads words as Commons CLI does, which no Go library does: -Dname=value beside -definition.
func (c command) parse(words []string) (line, error) {
	known := map[string]flag{}
	for _, f := range append(c.ownFlags(), connectionFlags...) {
		known[f.name] = f
	}
	l := line{flags: map[string]string{}}
	for i := 0; i < len(words); i++ {
		word := words[i]
		if len(word) < 2 || word[0] != '-' {
			if !c.takesArgs {
				return l, fmt.Errorf("Unexpected argument: %s", word)
			}
			l.args = append(l.args, word)
			continue
		}
		name, value, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
		if _, exact := known[name]; !exact && (word[1] == 'D' || word[1] == 'P') {
			name, value, joined = word[1:2], word[2:], true
		}
		f, found := known[name]
		switch {
		case !found, joined && f.argument == "":
			return l, fmt.Errorf("Unrecognized option: %s", word)
		case name == "X":
			l.args = append(l.args, words[i+1:]...)
			return l, nil
		case f.argument != "" && !joined:
			if i++; i == len(words) {
				return l, fmt.Errorf("Missing argument for option: %s", name)
			}
			value = words[i]
		}
		switch name {
		case "D":
			l.properties = append(l.properties, value)
		case "P":
			l.params = append(l.params, value)
		default:
			l.flags[name] = value
		}
	}
	return l, nil
}

// choose finds the one operation that a line asks for.
func (c command) choose(l line) (operation, error) {
	chosen := slices.DeleteFunc(slices.Clone(c.operations), func(op operation) bool {
		return !l.has(op.name) || op.name == "dryrun" && l.has("update")
	})
	last := c.operations[len(c.operations)-1]
	switch {
	case len(chosen) == 1:
		return chosen[0], nil
	case len(chosen) > 1:
		return last, fmt.Errorf("-%s and -%s cannot be used together", chosen[0].name, chosen[1].name)
	case last.name != "":
		return last, fmt.Errorf("Missing required option, such as -%s", c.operations[0].name)
	}
	return last, nil
}
