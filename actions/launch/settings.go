package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"flowd/internal/hadoopconf"
	"flowd/internal/java/properties"
	"flowd/internal/textfile"
	"flowd/workflow"
	"flowd/workflow/scheduler"
)

// The limit on captured output: the property that sets it, its default and its highest value, in bytes.
const (
	outputLimitProperty = "oozie.action.max.output.data"
	defaultOutputLimit  = 1 << 20
	maxOutputLimit      = 64 << 20
)

// OutputLimit is how many bytes of output the attempt may capture.
func OutputLimit(attempt *scheduler.Attempt) (int, error) {
	value, set := attempt.Spec.Launcher.Configuration.Get(outputLimitProperty)
	if !set {
		if value, set = attempt.Workflow.Properties[outputLimitProperty]; !set {
			return defaultOutputLimit, nil
		}
	}
	limit, err := strconv.Atoi(strings.TrimSpace(value))
	if err != nil || limit < 0 || limit > maxOutputLimit {
		return 0, scheduler.Failf(CodeException, "%s is %q, and must be a number of bytes up to %d", outputLimitProperty, value, maxOutputLimit)
	}
	return limit, nil
}

// Outputs reads captured output as Java properties or plain lines. size is that of all the output, which is never cut short.
func Outputs(attempt *scheduler.Attempt, captured []byte, size int64) (map[string]string, error) {
	limit, err := OutputLimit(attempt)
	if err != nil {
		return nil, err
	}
	if size > int64(limit) {
		return nil, scheduler.Failf(CodeException, "Output data exceeds its limit [%d]: the step wrote %d bytes. "+
			"Send messages to standard error, or raise %s", limit, size, outputLimitProperty)
	}
	text, err := textfile.Decode(captured)
	if err != nil {
		return nil, err
	}
	if attempt.Workflow.PlainOutputs && attempt.Spec.Java == nil {
		return plainOutputs(text), nil
	}
	outputs, err := properties.Parse(text)
	if err != nil {
		return nil, scheduler.Failf(CodeException, "the captured output is not in the form of Java properties: %w", err)
	}
	return outputs, nil
}

func plainOutputs(text string) map[string]string {
	outputs := map[string]string{}
	for line := range strings.Lines(text) {
		if key, value, found := strings.Cut(line, "="); found {
			outputs[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return outputs
}

// WriteConfiguration writes the action's configuration, with the names of its run, into dir and returns the file's path.
func WriteConfiguration(attempt *scheduler.Attempt, dir string, extra ...workflow.Property) (string, error) {
	launcher := &attempt.Spec.Launcher
	settings := slices.Concat(launcher.Configuration, extra).Map()
	for name, value := range map[string]string{
		"oozie.job.id":    attempt.Run.ID,
		"oozie.action.id": attempt.Run.ID + "@" + attempt.Key.Name,
		"user.name":       attempt.Run.User,
		"fs.defaultFS":    launcher.NameNode.Value,
	} {
		if value != "" {
			settings[name] = value
		}
	}
	file := filepath.Join(dir, "action.xml")
	if _, err := os.Lstat(file); err == nil { // one of the action's own files
		file = filepath.Join(dir, attempt.ID+".xml")
	}
	return file, os.WriteFile(file, hadoopconf.Format(settings), 0o600)
}
