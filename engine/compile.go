package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"flowd/engine/catalog"
	"flowd/engine/diag"
	"flowd/engine/settings"
	"flowd/engine/subst"
	"flowd/engine/syntax"
)

// compilation takes one unit through the steps of a scriptRun.
type compilation struct {
	*scriptRun
	compiler *Compiler
	unit     Unit
	results  []Compiled
	// dropped are the tables that this session has certainly removed.
	dropped map[catalog.Name]bool
	// remade are those that it has made in place of another path's.
	remade map[catalog.Name]bool
	// unsure says that a setting got a value which is unknown.
	unsure bool

	// The statement at hand, what is known of it, and the variables that it takes from outside.
	st      *statement
	current *Compiled
	wanted  []string
}

func newCompilation(compiler *Compiler, unit Unit, session *Session) *compilation {
	c := &compilation{scriptRun: &scriptRun{Session: session, compiling: true}, compiler: compiler, unit: unit}
	c.dropped, c.remade = map[catalog.Name]bool{}, map[catalog.Name]bool{}
	c.unsure = len(session.config.Conf) < len(unit.Session.Conf)
	session.warnings, session.variables.outside = nil, c.outside
	return c
}

// checkedValue reports false for a setting that would be refused only because its value is unknown.
func checkedValue(setting Setting) bool {
	return !HasStandIn(setting.Value) || settings.New().Set(setting.Key, setting.Value) == nil
}

// outside gives a stand-in for each variable that the machine or the cluster may define.
func (c *compilation) outside(written string) (string, bool) {
	space, name := c.variables.split(written)
	fromMachine := space == envSpace || space == systemSpace || space == hiveconfSpace && strings.Contains(name, ".")
	if _, isData := c.variables.data[strings.TrimPrefix(written, "data:")]; isData || !fromMachine && !c.unit.Open {
		return "", false
	}
	c.wanted = append(c.wanted, written)
	return StandIn(written), true
}

func (c *compilation) script(ctx context.Context, script Script) {
	for piece := range syntax.Split(script.Text) {
		if ctx.Err() != nil || c.exited {
			return
		}
		st := c.begin(script, piece)
		c.st, c.current, c.wanted = st, &Compiled{Record: st.record}, nil
		c.statement(ctx)
		c.noteRecord()
		if c.results = append(c.results, *c.current); st.source != nil {
			c.script(ctx, *st.source)
		}
	}
}

func (c *compilation) statement(ctx context.Context) {
	defer func() {
		if caught := recover(); caught != nil {
			c.note(Doubtful, TopicUnchecked, diag.NoPos, fmt.Sprintf("internal error of the embedded engine: %v", caught))
		}
	}()
	st := c.st
	err := c.variables.applyBeeswax(st.text)
	if word, _ := syntax.Command(st.text.Value); err == nil && word != "" {
		c.command(ctx, word)
		return
	}
	if err == nil {
		err = c.variables.expand(st.text, 0)
	}
	if err == nil {
		err = st.text.Fill(c.variables.data)
	}
	if err != nil {
		c.fault(Fails, TopicVariable, err)
		c.obscureNamed()
		return
	}
	st.noteSubstitution()
	c.compareModes()
	c.sql(ctx)
}

// command leaves out the commands that would touch a file.
func (c *compilation) command(ctx context.Context, word string) {
	st := c.st
	st.record.Plan, st.record.PlanReason = PlanCommand, commandReason
	words := strings.Fields(strings.ToLower(st.text.Value))
	var err error
	switch {
	case word == "source" || len(words) > 1 && words[0] == "!run":
		err = c.source(len(words[0]))
	case word == "add" && len(words) > 2 && strings.TrimSuffix(words[1], "s") == "file":
		var arguments []string
		if arguments, err = c.arguments(st, len(word)); err == nil {
			c.current.LocalFiles = arguments[1:]
		}
	case word == "set" && strings.Contains(st.text.Value, "="):
		err = c.assign()
	default:
		err = c.scriptRun.command(ctx, st, word)
	}
	_, inVariable := errors.AsType[*subst.Error](err)
	switch {
	case err == nil:
	case inVariable:
		c.fault(Fails, TopicVariable, err)
	case errors.Is(err, diag.ErrUnsupported):
		c.fault(Outside, TopicHiveServer, err)
	case HasStandIn(st.text.Value):
		c.unsure = true
	default:
		c.fault(Fails, TopicSyntax, err)
	}
}

// assign runs a SET without stand-ins, since a later SET may define what its value refers to.
func (c *compilation) assign() error {
	c.variables.outside = nil
	err := c.set(c.st)
	c.variables.outside = c.outside
	if _, inVariable := errors.AsType[*subst.Error](err); err == nil || inVariable {
		return err
	}
	for _, reference := range c.st.text.Unresolved {
		if _, supplied := c.outside(reference.Name); supplied {
			c.unsure, err = true, nil
		}
	}
	return err
}

func (c *compilation) source(start int) error {
	arguments, err := c.arguments(c.st, start)
	if err != nil {
		return err
	}
	name := strings.Join(arguments, " ")
	if c.sources++; c.sources > maxSources {
		c.exited = true
		return fmt.Errorf("more than %d files were sourced; does %s include itself?", maxSources, name)
	}
	if script, found := c.unit.Source(name); found {
		c.st.source = &script
	} else {
		c.unit.Open, c.unit.Fragment = true, true
		c.note(Outside, TopicFile, diag.NoPos, "the script "+name+", which is not at hand")
	}
	return nil
}

// noteRecord turns what the session has recorded into notes.
func (c *compilation) noteRecord() {
	record := c.st.record
	for _, name := range c.wanted {
		offset := max(strings.Index(record.Text, "${"+name+"}"), 0)
		c.noteAt(Outside, TopicVariable, offset, "a value for ${"+name+"}")
	}
	for _, finding := range record.Strict {
		note := Note{Topic: Topic(finding.Rule), Line: finding.Line, Column: finding.Column, Message: finding.Explanation()}
		if finding.Enforced && !c.unsure && !c.settings.IgnoresErrors() && !c.guessed() {
			note.Certainty = Fails
		} else if !finding.Enforced {
			note.Message = "strict mode would refuse this: " + note.Message
		}
		c.current.Notes = append(c.current.Notes, note)
	}
	if record.Plan == PlanCommand {
		for _, warning := range record.Warnings {
			c.note(Doubtful, TopicSetting, diag.NoPos, warning)
		}
	}
}

func (c *compilation) noteAt(certainty Certainty, topic Topic, offset int, message string) {
	line, column := c.st.place(offset)
	c.add(Note{certainty, topic, line, column, message})
}

func (c *compilation) note(certainty Certainty, topic Topic, pos diag.Pos, message string) {
	line, column := c.st.locate(pos)
	c.add(Note{certainty, topic, line, column, message})
}

func (c *compilation) fault(certainty Certainty, topic Topic, err error) {
	failure := c.st.failure(err)
	c.add(Note{certainty, topic, failure.Line, failure.Column, failure.Message})
}

func (c *compilation) add(note Note) {
	if note.Certainty == Fails && c.settings.IgnoresErrors() {
		note.Certainty = Doubtful
	}
	c.current.Notes = append(c.current.Notes, note)
}

// compareModes warns if the other mode of substitution would make another statement of the text.
func (c *compilation) compareModes() {
	st := c.st
	if len(c.config.Params) == 0 || !strings.Contains(st.record.Text, "$") {
		return
	}
	config := c.config
	config.Mode = map[Mode]Mode{ModeEngine: ModeBeeswax, ModeBeeswax: ModeEngine}[config.Mode]
	given, other := newVariables(c.config, c.settings), newVariables(config, c.settings)
	for space, values := range c.variables.spaces {
		for name, value := range values {
			if initial, found := given.spaces[space][name]; !found || initial != value {
				other.spaces[space][name] = value
			}
		}
	}
	wanted := c.wanted
	other.outside = c.outside
	text := subst.Statement(st.record.Text)
	err := errors.Join(other.applyBeeswax(text), other.expand(text, 0), text.Fill(other.data))
	if c.wanted = wanted; err != nil || text.Value == st.text.Value {
		return
	}
	at := 0
	for at < min(len(text.Value), len(st.text.Value)) && text.Value[at] == st.text.Value[at] {
		at++
	}
	c.note(Doubtful, TopicSubstitution, diag.Pos(at), fmt.Sprintf(
		"%s substitution, which is in use, gives %q here, and %s would give %q. Choose with flowd.hive.substitution, "+
			"or write a plain ${name} whose value names no other", c.config.Mode, wordAt(st.text.Value, at), config.Mode, wordAt(text.Value, at)))
}

// wordAt gives the text between the blanks around an offset.
func wordAt(text string, at int) string {
	const blanks = " \t\n"
	if end := strings.IndexAny(text[at:], blanks); end >= 0 {
		text = text[:at+end]
	}
	return fmt.Sprintf("%.80s", NameStandIns(text[strings.LastIndexAny(text[:at], blanks)+1:]))
}
