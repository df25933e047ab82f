package check

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"flowd/engine"
	"flowd/internal/xmltree"
	"flowd/workflow"
	"flowd/workflow/el"
	"flowd/workflow/oozie"
	"flowd/workflow/schedule"
)

// readProperties reads the file of -c. It gives nil if there is none.
func readProperties(name string) (map[string]string, error) {
	if name == "" {
		return nil, nil
	}
	data, err := readFile(name)
	if err != nil {
		return nil, &workflow.Problem{Message: err.Error()}
	}
	return oozie.ReadProperties(name, data)
}

// propertiesFor gives the properties that a definition would be submitted with.
func (c *checker) propertiesFor(e *entry, given map[string]string) map[string]string {
	values := map[string]string{workflow.UserProperty: c.Mounts.User}
	if given == nil && oozie.IsXML(e.path, e.data) {
		given = c.propertiesBeside(e)
	}
	maps.Copy(values, c.Defaults)
	maps.Copy(values, given)
	maps.Copy(values, c.Params)
	return values
}

// propertiesBeside reads the file that best fits a definition, from its folder or else the one above if that was given.
func (c *checker) propertiesBeside(e *entry) map[string]string {
	folder := filepath.Dir(e.path)
	names, _ := os.ReadDir(folder) // A folder that cannot be listed offers nothing.
	var candidates []string
	for _, name := range names {
		candidates = append(candidates, filepath.Join(folder, name.Name()))
	}
	if above := filepath.Dir(folder); !slices.ContainsFunc(c.repository.byFolder[above], func(e *entry) bool { return rootKinds[string(e.kind)+"-app"] != "" }) {
		for _, other := range c.repository.byFolder[above] {
			candidates = append(candidates, other.path)
		}
	}
	var best string
	bestScore := 0
	for _, name := range candidates {
		if !strings.EqualFold(filepath.Ext(name), ".properties") {
			continue
		}
		values, _ := readProperties(name) // If it is chosen, that is reported below.
		score := 0
		if strings.EqualFold(filepath.Base(name), "job.properties") {
			score++
		}
		if named := values[oozie.Kind(e.kind).PathProperty()]; named != "" {
			score += 2
			if path.Base(named) == filepath.Base(e.path) {
				score += 2
			}
		}
		if score > bestScore && (best == "" || filepath.Dir(best) == filepath.Dir(name)) {
			best, bestScore = name, score
		}
	}
	if best == "" {
		return nil
	}
	return c.propertiesIn(best)
}

func (c *checker) propertiesIn(name string) map[string]string {
	data, err := readFile(name)
	var values map[string]string
	if err == nil {
		values, err = oozie.ReadProperties(name, data)
	}
	d := c.document(name, Properties, data)
	for _, problem := range problemsOf(err) {
		c.addf(d, problem.Position.Line, Error, codeProperty, "%s", problem.Message)
	}
	return values
}

// propertyReference finds one property in another.
var propertyReference = regexp.MustCompile(`\$\{([\w.-]+)\}`)

// withoutGaps puts a stand-in for each reference that the expansion of properties has left.
func withoutGaps(properties map[string]string) map[string]string {
	filled := maps.Clone(properties)
	if filled == nil {
		filled = map[string]string{}
	}
	for name, value := range properties {
		if strings.Contains(value, "${") {
			filled[name] = propertyReference.ReplaceAllStringFunc(value, func(reference string) string {
				if inner := reference[len("${") : len(reference)-1]; !schedule.IsTimeField(inner) {
					return engine.StandIn(inner)
				}
				return reference
			})
		}
	}
	return filled
}

func (c *checker) needProperty(d *document, line int, name, remedy string) {
	if remedy == "" {
		remedy = "; set it in job.properties or with -D " + name + "=VALUE"
	}
	c.addf(d, line, Needs, codeProperty, "the property %s, which nothing gives%s", name, remedy)
}

// typedStandIns are values that fit the places of a coordinator or a bundle that take no free text.
var typedStandIns = map[string]string{
	"start": "2020-01-01T00:00Z", "kick-off-time": "2020-01-01T00:00Z", "initial-instance": "2000-01-01T00:00Z", "end": "2100-01-01T00:00Z",
	"timezone": "UTC", "frequency": "1440", "timeout": "1", "concurrency": "1", "throttle": "1", "execution": "FIFO",
	"enabled": "true", "instance": "2020-01-01T00:00Z", "start-instance": "2020-01-01T00:00Z", "end-instance": "2020-01-01T00:00Z",
	"should-start": "1", "should-end": "1", "max-duration": "1", "min": "1", "wait": "1",
}

// gaps fills in the properties that a coordinator or a bundle lacks, since its reader stops at the first.
type gaps struct {
	checker *checker
	values  map[string]string
	// defaults are the names that have a value without being submitted.
	defaults map[string]bool
	// unsure marks the lines whose values are not the real ones.
	unsure  map[*document]map[int]bool
	guessed map[string]bool
}

// fill looks through one file, and reports whether it added a value.
func (g *gaps) fill(d *document) bool {
	if g.unsure[d] != nil {
		return false
	}
	g.unsure[d] = map[int]bool{}
	root, err := xmltree.Parse(d.data)
	if err != nil {
		return false
	}
	before := len(g.guessed)
	for _, property := range root.Child("parameters").All("property") {
		if name := property.Child("name"); name != nil && property.Child("value") != nil {
			g.defaults[name.Text] = true
		}
	}
	g.element(d, root)
	for _, property := range root.Child("parameters").All("property") {
		if name := property.Child("name"); name != nil && name.Text != "" {
			g.supply(d, name.Line, name.Text, engine.StandIn(name.Text))
		}
	}
	return len(g.guessed) > before
}

func (g *gaps) element(d *document, e *xmltree.Element) {
	if e.Name == "parameters" {
		return
	}
	for _, attribute := range e.Attrs {
		g.text(d, attribute.Name.Local, attribute.Value, e.Line)
	}
	if g.text(d, e.Name, e.Text, e.TextLine); g.unsure[d][e.TextLine] {
		g.unsure[d][e.Line] = true
	}
	for _, child := range e.Children {
		g.element(d, child)
	}
}

func (g *gaps) text(d *document, place, text string, line int) {
	parts, _ := el.Split(text, el.DollarOrHash) // The reader reports that.
	for _, part := range parts {
		for _, name := range part.Variables {
			standIn := typedStandIns[place]
			switch {
			case !part.IsVariable && place != "value" || standIn != "" && len(parts) > 1:
				standIn = "1"
			case standIn == "":
				standIn = engine.StandIn(name)
			}
			if g.supply(d, line, name, standIn); g.guessed[name] || engine.HasStandIn(g.values[name]) {
				g.unsure[d][line] = true
			}
			if typedStandIns[place] != "" && engine.HasStandIn(g.values[name]) {
				g.checker.addf(d, line, Needs, codeProperty, "a whole value for the property %s, which is %s", name, g.values[name])
				g.values[name], g.guessed[name] = standIn, true
			}
		}
	}
}

func (g *gaps) supply(d *document, line int, name, standIn string) {
	if strings.TrimSpace(g.values[name]) != "" || g.defaults[name] || el.IsConstant(name) || workflow.IsSLAConstant(name) || schedule.IsTimeField(name) {
		return
	}
	g.values[name], g.guessed[name] = standIn, true
	g.checker.needProperty(d, line, name, "")
}
