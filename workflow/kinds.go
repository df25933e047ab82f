package workflow

// SubstitutionProperty picks a Hive action's substitution mode, in its configuration or the job's properties.
const SubstitutionProperty = "flowd.hive.substitution"

// Hive runs a HiveQL script.
type Hive struct {
	// Script is the path of the script, whose text is never evaluated. It is zero if Query is given.
	Script Text `json:"script,omitzero"`
	// Query is the script itself. Its Line is that of the script's first line.
	Query Text `json:"query,omitzero"`
	// Vars are Hive variables, which are spliced as written.
	Vars Assignments `json:"vars,omitempty"`
	// Params are data: each use in the script must be checked and escaped according to its type.
	// A name may have dots, as schedule.day does.
	Params []TypedValue `json:"params,omitempty"`
	// Arguments are further words for the command line of hive or Beeline, such as --hiveconf k=v.
	Arguments Texts `json:"arguments,omitempty"`
	// Substitution is "engine", "beeswax" or empty for the default. Evaluation fills it in from
	// SubstitutionProperty.
	Substitution Text `json:"substitution,omitzero"`

	JDBCURL  Text `json:"jdbc_url,omitzero"`
	Password Text `json:"password,omitzero"`
	// Beeline says that Arguments are Beeline's, and that the launcher's Configuration does not
	// reach the session.
	Beeline bool `json:"beeline,omitempty"`
}

// TypedValue is a value that reaches a script as data.
type TypedValue struct {
	Name  string    `json:"name"`
	Type  ParamType `json:"type"`
	Value Text      `json:"value"`
}

// Shell runs a program, with no shell in between, in a fresh working folder.
type Shell struct {
	// Exec is a path, relative to the working folder, or a name to find there or on the PATH.
	Exec Text `json:"exec"`
	// BaseName says that only the base name of Exec counts.
	BaseName bool        `json:"base_name,omitempty"`
	Args     Texts       `json:"args,omitempty"`
	Env      Assignments `json:"env,omitempty"`
	// CaptureOutput makes standard output, read as Java properties, the step's outputs.
	CaptureOutput bool `json:"capture_output,omitempty"`
}

// FS changes files, in order and without rollback.
type FS struct {
	Commands []FSCommand `json:"commands,omitempty"`
	// NeedsScheme refuses a path without a scheme when the launcher has no NameNode.
	NeedsScheme bool `json:"needs_scheme,omitempty"`
}

// FSOperation is what an FSCommand does.
type FSOperation string

// The file operations.
const (
	FSDelete FSOperation = "delete"
	FSMkdir  FSOperation = "mkdir"
	FSMove   FSOperation = "move"
	FSChmod  FSOperation = "chmod"
	FSChgrp  FSOperation = "chgrp"
	FSTouchz FSOperation = "touchz"
	FSSetrep FSOperation = "setrep"
)

// FSCommand is one file operation.
type FSCommand struct {
	Operation FSOperation `json:"operation"`
	// Path is the operand, or the source of a move.
	Path Text `json:"path"`
	// Argument is a move's target, chmod's permissions, chgrp's group or setrep's factor.
	Argument Text `json:"argument,omitzero"`
	// SkipTrash is "false" if a delete is to use the trash.
	SkipTrash Text `json:"skip_trash,omitzero"`
	// DirFiles is "false" if chmod or chgrp is to leave a folder's children alone.
	DirFiles  Text `json:"dir_files,omitzero"`
	Recursive bool `json:"recursive,omitempty"`
}

// SubWorkflow runs another application and waits for it.
type SubWorkflow struct {
	// AppPath is found with Snapshot.Locate.
	AppPath Text `json:"app_path"`
	// Propagate hands all of the parent's properties to the child.
	Propagate bool `json:"propagate,omitempty"`
	// Properties are the child's, and are stronger than what it inherits.
	Properties Properties `json:"properties,omitempty"`
}

// Email sends a message. Each address or attachment text may list several, between commas.
type Email struct {
	To          Texts `json:"to"`
	Cc          Texts `json:"cc,omitempty"`
	Bcc         Texts `json:"bcc,omitempty"`
	Subject     Text  `json:"subject"`
	Body        Text  `json:"body"`
	ContentType Text  `json:"content_type,omitzero"`
	Attachments Texts `json:"attachments,omitempty"`
}

// SSH runs a command on another machine.
type SSH struct {
	// Host is [user@]host.
	Host    Text  `json:"host"`
	Command Text  `json:"command"`
	Args    Texts `json:"args,omitempty"`
	// Program says that Command is the name of a program, and not a line for the remote shell.
	Program bool `json:"program,omitempty"`
	// SplitArgs splits each argument on blanks.
	SplitArgs     bool `json:"split_args,omitempty"`
	CaptureOutput bool `json:"capture_output,omitempty"`
}

// DistCp copies files between mounts, given DistCp's arguments.
type DistCp struct {
	Args     Texts `json:"args"`
	JavaOpts Text  `json:"java_opts,omitzero"`
}

// Git clones a repository into a folder.
type Git struct {
	URI         Text `json:"uri"`
	Branch      Text `json:"branch,omitzero"`
	KeyPath     Text `json:"key_path,omitzero"`
	Destination Text `json:"destination"`
}

// HTTP sends one request.
type HTTP struct {
	// Method is GET if it is empty, or POST if there is a Body.
	Method  Text       `json:"method,omitzero"`
	URL     Text       `json:"url"`
	Headers Properties `json:"headers,omitempty"`
	Body    Text       `json:"body,omitzero"`
	// Expect lists the statuses that count as success. Empty means any 2xx.
	Expect []int `json:"expect,omitempty"`
}

// Sqoop moves rows between a database and files. It has a Command, which is split on spaces, or Args.
type Sqoop struct {
	Command Text  `json:"command,omitzero"`
	Args    Texts `json:"args,omitempty"`
}

// Java runs a main class with the application's lib folder.
type Java struct {
	MainClass Text `json:"main_class"`
	// OptionLine holds JVM options between blanks; Options holds one in each text.
	OptionLine    Text  `json:"option_line,omitzero"`
	Options       Texts `json:"options,omitempty"`
	Args          Texts `json:"args,omitempty"`
	CaptureOutput bool  `json:"capture_output,omitempty"`
}

// Spark runs spark-submit.
type Spark struct {
	Master Text `json:"master,omitzero"`
	Mode   Text `json:"mode,omitzero"`
	Name   Text `json:"name,omitzero"`
	Class  Text `json:"class,omitzero"`
	// Jar is a Python file, or jars between commas.
	Jar Text `json:"jar"`
	// OptionLine holds options as one line; Options holds one word in each text.
	OptionLine Text  `json:"option_line,omitzero"`
	Options    Texts `json:"options,omitempty"`
	Args       Texts `json:"args,omitempty"`
}

// MapReduce runs the Hadoop job that the launcher's Configuration describes.
type MapReduce struct {
	// Streaming and Pipes hold the settings of such a job, by the names of Oozie's elements.
	Streaming   Properties `json:"streaming,omitempty"`
	Pipes       Properties `json:"pipes,omitempty"`
	ConfigClass Text       `json:"config_class,omitzero"`
}

// Pig runs a Pig script.
type Pig struct {
	Script    Text        `json:"script"`
	Params    Assignments `json:"params,omitempty"`
	Arguments Texts       `json:"arguments,omitempty"`
}
