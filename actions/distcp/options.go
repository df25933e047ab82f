package distcp

import (
	"errors"
	"fmt"
	"strings"
)

// ErrUsage matches the error for arguments that DistCp, or flowd, does not take.
var ErrUsage = errors.New("Invalid arguments")

// options is a DistCp command line.
type options struct {
	sources    []string
	sourceList string
	target     string

	update, overwrite, delete, atomic bool
	skipContent, ignoreFailures       bool
	// preserve holds the letters of -p.
	preserve string
}

func usagef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUsage, fmt.Sprintf(format, args...))
}

func parse(args []string) (*options, error) {
	o := &options{}
	// Some options only tune the cluster's job, and change nothing about the result.
	var tuning bool
	var tuningValue string
	switches := map[string]*bool{
		"-update": &o.update, "-overwrite": &o.overwrite, "-delete": &o.delete, "-atomic": &o.atomic,
		"-skipcrccheck": &o.skipContent, "-i": &o.ignoreFailures, "-append": &tuning, "-direct": &tuning, "-v": &tuning,
	}
	values := map[string]*string{
		"-f": &o.sourceList, "-m": &tuningValue, "-strategy": &tuningValue, "-bandwidth": &tuningValue, "-tmp": &tuningValue,
		"-numListstatusThreads": &tuningValue, "-D": &tuningValue,
	}
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "":
			return nil, usagef("argument %d is empty", i+1)
		case !strings.HasPrefix(arg, "-"):
			o.sources = append(o.sources, arg)
		case switches[arg] != nil:
			*switches[arg] = true
		case values[arg] != nil:
			if i++; i == len(args) {
				return nil, usagef("%s needs a value after it", arg)
			}
			*values[arg] = args[i]
		case strings.HasPrefix(arg, "-D") && strings.Contains(arg, "="):
		case arg == "-p":
			o.preserve = "ugpt"
		case strings.HasPrefix(arg, "-p") && strings.Trim(arg[2:], "rbugpct") == "":
			o.preserve = arg[2:]
		default:
			return nil, usagef("the option %q is not supported", arg)
		}
	}
	if last := len(o.sources) - 1; last >= 0 {
		o.sources, o.target = o.sources[:last], o.sources[last]
	}
	return o, o.check()
}

func (o *options) check() error {
	switch {
	case o.target == "" || (len(o.sources) == 0) == (o.sourceList == ""):
		return usagef("give the sources, or -f and a list of them, and then the target")
	case o.update && o.overwrite:
		return usagef("-update and -overwrite exclude each other")
	case o.delete && !o.update && !o.overwrite:
		return usagef("-delete needs -update or -overwrite")
	case o.atomic && (o.update || o.overwrite):
		return usagef("-atomic cannot be used with -update or -overwrite")
	}
	return nil
}
