// Package command reads Sqoop's command line.
package command

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"flowd/internal/suggest"
)

// Tool is the first word of a command.
type Tool string

// The tools that flowd has built in.
const (
	Import Tool = "import"
	Export Tool = "export"
	Eval   Tool = "eval"
	Job    Tool = "job"
)

// BuiltIn reports whether Parse knows the tool.
func (t Tool) BuiltIn() bool { return t == Import || t == Export || t == Eval || t == Job }

// Line is a command without the word sqoop, and with its options files expanded.
type Line []string

// Tool is the line's first word.
func (l Line) Tool() Tool {
	if len(l) == 0 {
		return ""
	}
	return Tool(l[0])
}

// Cut divides a line at its first "--".
func (l Line) Cut() (before, after Line) {
	if i := slices.Index(l, "--"); i >= 0 {
		return l[:i:i], l[i+1:]
	}
	return slices.Clip(l), nil
}

// With adds arguments that override the line's own.
func (l Line) With(more Line) Line {
	own, ownExtra := l.Cut()
	added, addedExtra := more.Cut()
	return slices.Concat(own, added, Line{"--"}, ownExtra, addedExtra)
}

// Values finds what the line gives to an option, even if it has others that Parse refuses.
func (l Line) Values(option string) (values []string) {
	for i, word := range l {
		switch name, value, attached := splitOption(word); {
		case name != option:
		case attached:
			values = append(values, unquote(value))
		case i+1 < len(l):
			values = append(values, unquote(l[i+1]))
		}
	}
	return values
}

// splitOption takes one dash or two, as Sqoop does. The name is empty if the word is no option.
func splitOption(word string) (name, value string, attached bool) {
	if !strings.HasPrefix(word, "-") {
		return "", "", false
	}
	if pair, ok := strings.CutPrefix(word, "-D"); ok && pair != "" {
		return "D", pair, true
	}
	name, value, attached = strings.Cut(strings.TrimLeft(word, "-"), "=")
	return strings.TrimSpace(name), value, attached
}

// unquote drops the quotes around a whole value, which Sqoop does even where no shell has.
func unquote(value string) string {
	if len(value) < 2 || value[0] != value[len(value)-1] || value[0] != '"' && value[0] != '\'' {
		return value
	}
	if inner := value[1 : len(value)-1]; inner == `\`+value[:1] || !strings.Contains(inner, value[:1]) {
		return inner
	}
	return value
}

// Parse reads the line of a built-in tool. A later option overrides an earlier one.
func Parse(line Line) (*Options, error) {
	o := &Options{Tool: line.Tool(), Properties: map[string]string{}}
	own, extra := line[1:].Cut()
	if err := o.read(own, o.table()); err != nil {
		return nil, err
	}
	if o.Tool == Job {
		o.Job.Line = extra
	} else if err := o.read(extra, map[string]option{"schema": text(&o.Schema)}); err != nil {
		return nil, err
	}
	return o, o.settle()
}

func (o *Options) read(words Line, table map[string]option) error {
	previous := string(o.Tool)
	for i := 0; i < len(words); i++ {
		name, value, attached := splitOption(words[i])
		option, known := table[name]
		switch word := strings.TrimSpace(words[i]); {
		case word == "" || word == `\`: // the end of a line that was pasted from a terminal
			continue
		case !known && previous == "--password": // the word may be the rest of it
			return errors.New("the argument after the value of --password is no option")
		case name == "":
			return fmt.Errorf("Unrecognized argument: %.40q after %s", word, previous)
		case !known:
			return fmt.Errorf("the option --%.40s is not supported by flowd's sqoop %s%s", name, o.Tool, unknownHint(name, table))
		case option.flag && attached:
			return fmt.Errorf("--%s takes no value", name)
		case !option.flag && !attached:
			if i++; i == len(words) {
				return fmt.Errorf("Missing argument for option: --%s", name)
			}
			value = words[i]
		}
		previous = "--" + name
		if err := option.set(unquote(value)); err != nil {
			return fmt.Errorf("%s: %w", previous, err)
		}
	}
	return nil
}

func unknownHint(name string, table map[string]option) string {
	if name == "P" {
		return ": nobody is there to type a password; use --password-file"
	}
	return suggest.Hint(name, slices.Sorted(maps.Keys(table)))
}

// ExpandFiles replaces each --options-file with the arguments in the text that read returns.
func ExpandFiles(words []string, read func(name string) (string, error)) (line Line, err error) {
	for i := 0; i < len(words); i++ {
		if words[i] != "--options-file" {
			line = append(line, words[i])
			continue
		}
		if i++; i == len(words) {
			return nil, errors.New("Missing options file after --options-file")
		}
		content, err := read(words[i])
		if err != nil {
			return nil, fmt.Errorf("Unable to read options file %s: %w", words[i], err)
		}
		if line, err = appendFile(line, words[i], content); err != nil {
			return nil, err
		}
	}
	return line, nil
}

// appendFile reads an argument from each line. A backslash at the end continues it on the next.
func appendFile(line Line, name, content string) (Line, error) {
	var word strings.Builder
	for i, text := range strings.Split(content, "\n") {
		if text = strings.TrimSpace(text); text == "" || text[0] == '#' {
			continue
		}
		if word.Len() == 0 && strings.HasPrefix(text, "--") && strings.ContainsAny(strings.SplitN(text, "=", 2)[0], " \t") &&
			(len(line) == 0 || line[len(line)-1] != "--password") {
			return nil, fmt.Errorf("%s:%d: put an option and its value on two lines", name, i+1)
		}
		text, continues := strings.CutSuffix(text, `\`)
		if word.WriteString(text); !continues {
			line = append(line, unquote(word.String()))
			word.Reset()
		}
	}
	if word.Len() > 0 {
		return nil, fmt.Errorf("%s: the last line ends with a backslash, and nothing continues it", name)
	}
	return line, nil
}
