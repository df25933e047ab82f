package check

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"flowd/engine"
	"flowd/internal/textfile"
	"flowd/workflow/app"
)

// entry is a file under the paths that were given.
type entry struct {
	// path is absolute.
	path string
	// kind is empty for a file that is not checked.
	kind Kind
	data []byte
	// err says why the file could not be read.
	err error
	// named says that the file was given by its name, and calls that it starts other workflows.
	named, calls bool
}

// repository knows the files under the paths, so that it can tell which of them a cluster's path means.
type repository struct {
	entries []*entry
	// byName finds files by their base names, and definitions by the names of their folders too.
	byName   map[string][]*entry
	byFolder map[string][]*entry
	// roots are the folders that were given: absolute, and as they were written.
	roots [][2]string
}

func scan(paths []string) (*repository, error) {
	r := &repository{byName: map[string][]*entry{}, byFolder: map[string][]*entry{}}
	seen := map[string]bool{}
	for _, written := range paths {
		root, err := filepath.Abs(written)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(written)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			r.roots = append(r.roots, [2]string{filepath.Dir(root), filepath.Dir(written)})
			r.add(root, true, seen)
			continue
		}
		r.roots = append(r.roots, [2]string{root, written})
		// The slash follows a link to a folder.
		err = filepath.WalkDir(root+"/", func(name string, d fs.DirEntry, err error) error {
			switch hidden := err == nil && name != root+"/" && (strings.HasPrefix(d.Name(), ".") || d.Name() == "node_modules"); {
			case hidden && d.IsDir():
				return filepath.SkipDir
			case err == nil && !hidden && !d.IsDir():
				r.add(name, false, seen)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(r.inOrder()) == 0 {
		return nil, fmt.Errorf("there is no workflow, coordinator, bundle or Hive script in %s", strings.Join(paths, ", "))
	}
	return r, nil
}

func (r *repository) add(name string, named bool, seen map[string]bool) {
	if seen[name] {
		return
	}
	seen[name] = true
	e := &entry{path: name, named: named}
	e.classify()
	r.entries = append(r.entries, e)
	r.byName[filepath.Base(name)] = append(r.byName[filepath.Base(name)], e)
	r.byFolder[filepath.Dir(name)] = append(r.byFolder[filepath.Dir(name)], e)
	if e.isDefault() {
		folder := filepath.Base(filepath.Dir(name))
		r.byName[folder] = append(r.byName[folder], e)
	}
}

var (
	// rootTag finds the first element of an XML file, which need not be well formed.
	rootTag      = regexp.MustCompile(`(?s)^(?:\s|<\?.*?\?>|<!--.*?-->|<![^>]*>)*<(?:[\w.-]+:)?([\w.-]+)`)
	rootKinds    = map[string]Kind{"workflow-app": Workflow, "coordinator-app": Coordinator, "bundle-app": Bundle}
	scriptEnding = []string{".hql", ".hiveql", ".q", ".sql", ".hive"}
)

func (e *entry) classify() {
	ending := strings.ToLower(filepath.Ext(e.path))
	isYAML := ending == ".yaml" || ending == ".yml"
	if !e.named && !isYAML && ending != ".xml" && ending != ".properties" && !slices.Contains(scriptEnding, ending) {
		return
	}
	e.data, e.err = readFile(e.path)
	text, _ := textfile.Decode(e.data) // Whoever reads the file reports that.
	stem := strings.TrimSuffix(filepath.Base(e.path), filepath.Ext(e.path))
	switch root := rootTag.FindStringSubmatch(text); {
	case ending == ".properties":
		e.kind = Properties
	case root != nil && rootKinds[root[1]] != "":
		e.kind = rootKinds[root[1]]
	case ending == ".xml" && root == nil && rootKinds[stem+"-app"] != "":
		e.kind = Kind(stem)
	case ending == ".xml" && e.named && (root == nil || root[1] != "configuration" && root[1] != "datasets"):
		e.kind = Workflow
	case ending == ".xml" && e.named:
		e.kind = Configuration
	case ending == ".xml":
		e.data = nil
	case isYAML:
		if lines := "\n" + text; e.named || stem == "workflow" || strings.Contains(lines, "\nsteps:") && strings.Contains(lines, "\nname:") {
			e.kind = Workflow
		}
	default:
		e.kind = Script
	}
	e.calls = strings.Contains(text, "sub-workflow")
}

// readFile reads a definition, a script or properties.
func readFile(name string) ([]byte, error) {
	switch info, err := os.Stat(name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", name)
	case info.Size() > app.MaxFileSize:
		return nil, fmt.Errorf("%s is %w: the limit is %d MB", name, app.ErrTooLarge, app.MaxFileSize>>20)
	}
	return os.ReadFile(name)
}

// isDefault reports whether the file is the definition that its folder stands for.
func (e *entry) isDefault() bool {
	return strings.TrimSuffix(filepath.Base(e.path), filepath.Ext(e.path)) == string(e.kind)
}

// inOrder lists the files to check, those that start others first, so that the others get their parameters.
func (r *repository) inOrder() []*entry {
	order := []Kind{Bundle, Coordinator, Workflow, Script, Properties, Configuration}
	entries := slices.DeleteFunc(slices.Clone(r.entries), func(e *entry) bool { return e.kind == "" || e.kind == Properties && !e.named })
	slices.SortStableFunc(entries, func(a, b *entry) int {
		if a.kind == b.kind && a.calls != b.calls {
			return map[bool]int{true: -1, false: 1}[a.calls]
		}
		return slices.Index(order, a.kind) - slices.Index(order, b.kind)
	})
	return entries
}

// name gives a file's path as the user would write it.
func (r *repository) name(uri string) string {
	for _, outside := range []bool{false, true} {
		for _, root := range r.roots {
			if relative, err := filepath.Rel(root[0], uri); err == nil && (outside || filepath.IsLocal(relative)) {
				return filepath.Join(root[1], relative)
			}
		}
	}
	return uri
}

// guess finds the file that a path means once it is deployed: the one whose path ends most like it, and of those the
// nearest to a folder. An empty kind stands for any file. It gives nil if two fit equally.
func (r *repository) guess(uri, near string, kind Kind) *entry {
	wanted := strings.Split(strings.Trim(path.Clean(uri), "/"), "/")
	var best *entry
	var bestScore, score [2]int
	for _, e := range r.byName[wanted[len(wanted)-1]] {
		name := e.path
		if filepath.Base(name) != wanted[len(wanted)-1] {
			name = filepath.Dir(name)
		}
		if kind != "" && e.kind != kind || kind == "" && name != e.path {
			continue
		}
		score = [2]int{commonEnd(strings.Split(name, "/"), wanted), commonStart(strings.Split(e.path, "/"), strings.Split(near, "/"))}
		if score[0] == 1 && name == e.path && e.isDefault() && filepath.Dir(e.path) != near {
			continue // Every folder has a workflow.xml.
		}
		if order := slices.Compare(score[:], bestScore[:]); order > 0 {
			best, bestScore = e, score
		} else if order == 0 {
			best = nil
		}
	}
	return best
}

func commonStart(a, b []string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func commonEnd(a, b []string) (n int) {
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] && !engine.HasStandIn(b[len(b)-1-n]) {
		n++
	}
	return n
}

// only gives a folder's one file of a kind, or nil.
func (r *repository) only(folder string, kind Kind) *entry {
	found := slices.DeleteFunc(slices.Clone(r.byFolder[folder]), func(e *entry) bool { return e.kind != kind })
	if len(found) != 1 {
		return nil
	}
	return found[0]
}
