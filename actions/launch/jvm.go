package launch

import (
	"regexp"
	"strconv"

	"flowd/internal/supervisor"
)

// codeExitMinusOne is Oozie's code for System.exit(-1).
const codeExitMinusOne = "JA019"

// JVMError is ExitError for a Java program, with Oozie's codes: the exit code, or JA018 for an exception.
func JVMError(name string, exit supervisor.Exit) error {
	if exit.Code == 0 && exit.Signal == "" && exit.StartError == "" {
		return nil
	}
	code := strconv.Itoa(exit.Code)
	// The frames would crowd out the messages, and the log has them.
	frames := regexp.MustCompile(`(?m)^\t(at |\.\.\. ).*\n?`)
	switch uncaught := regexp.MustCompile(`(?m)^(\tat |Exception in thread "main"|Error: Could not find or load main class|Traceback )`); {
	case exit.Code == 1 && uncaught.Match(exit.Tail), exit.Signal != "":
		code = CodeException
	case exit.Code == 255:
		code = codeExitMinusOne
	}
	exit.Tail = frames.ReplaceAll(exit.Tail, nil)
	return ExitError(name, exit, code)
}
