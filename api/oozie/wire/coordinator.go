package wire

// Coordinator is a coordinator job.
type Coordinator struct {
	ID              Text `json:"coordJobId"`
	Name            Text `json:"coordJobName"`
	Path            Text `json:"coordJobPath"`
	ExternalID      Text `json:"coordExternalId"`
	BundleID        Text `json:"bundleId"`
	Conf            Text `json:"conf"`
	Status          Text `json:"status"`
	ExecutionPolicy Text `json:"executionPolicy"`
	Frequency       Text `json:"frequency"`
	TimeUnit        Text `json:"timeUnit"`
	TimeZone        Text `json:"timeZone"`
	Concurrency     int  `json:"concurrency"`
	// TimeOut is in minutes.
	TimeOut              int  `json:"timeOut"`
	Throttle             int  `json:"mat_throttling"`
	LastAction           Date `json:"lastAction"`
	NextMaterializedTime Date `json:"nextMaterializedTime"`
	CreatedTime          Date `json:"createdTime"`
	StartTime            Date `json:"startTime"`
	EndTime              Date `json:"endTime"`
	PauseTime            Date `json:"pauseTime"`
	User                 Text `json:"user"`
	Group                Text `json:"group"`
	ACL                  Text `json:"acl"`
	ConsoleURL           Text `json:"consoleUrl"`
	// Total counts the actions, of which Actions is a page.
	Total    int                 `json:"total"`
	Actions  []CoordinatorAction `json:"actions"`
	ToString string              `json:"toString"`
}

// CoordinatorAction is one nominal time of a coordinator.
type CoordinatorAction struct {
	ID                      Text   `json:"id"`
	CoordJobID              Text   `json:"coordJobId"`
	ActionNumber            int    `json:"actionNumber"`
	Type                    Text   `json:"type"`
	Status                  Text   `json:"status"`
	CreatedConf             Text   `json:"createdConf"`
	RunConf                 Text   `json:"runConf"`
	CreatedTime             Date   `json:"createdTime"`
	NominalTime             Date   `json:"nominalTime"`
	LastModifiedTime        Date   `json:"lastModifiedTime"`
	ExternalID              Text   `json:"externalId"`
	ExternalStatus          Text   `json:"externalStatus"`
	MissingDependencies     Text   `json:"missingDependencies"`
	PushMissingDependencies Text   `json:"pushMissingDependencies"`
	TrackerURI              Text   `json:"trackerUri"`
	ConsoleURL              Text   `json:"consoleUrl"`
	ErrorCode               Text   `json:"errorCode"`
	ErrorMessage            Text   `json:"errorMessage"`
	ToString                string `json:"toString"`
}

// Actions lists the coordinator actions that a request has changed.
type Actions struct {
	Actions []CoordinatorAction `json:"actions"`
}

// Updated answers action=update.
type Updated struct {
	Update struct {
		Diff string `json:"diff"`
	} `json:"update"`
}

// MissingDependencies answers show=missing-dependencies.
type MissingDependencies struct {
	Actions []BlockedAction `json:"missingDependencies"`
}

// BlockedAction is a coordinator action with the data that it lacks.
type BlockedAction struct {
	ID        int           `json:"id"`
	BlockedOn Text          `json:"blockedOn"`
	DataSets  []MissingData `json:"dataSets"`
}

// MissingData is what one input lacks.
type MissingData struct {
	DataSet string   `json:"dataSet"`
	Missing []string `json:"missingDependencies"`
}

// Bundle is a bundle job.
type Bundle struct {
	ID           Text          `json:"bundleJobId"`
	Name         Text          `json:"bundleJobName"`
	Path         Text          `json:"bundleJobPath"`
	ExternalID   Text          `json:"bundleExternalId"`
	Conf         Text          `json:"conf"`
	Status       Text          `json:"status"`
	TimeUnit     Text          `json:"timeUnit"`
	TimeOut      int           `json:"timeOut"`
	KickoffTime  Date          `json:"kickoffTime"`
	StartTime    Date          `json:"startTime"`
	EndTime      Date          `json:"endTime"`
	PauseTime    Date          `json:"pauseTime"`
	CreatedTime  Date          `json:"createdTime"`
	User         Text          `json:"user"`
	Group        Text          `json:"group"`
	ACL          Text          `json:"acl"`
	ConsoleURL   Text          `json:"consoleUrl"`
	Coordinators []Coordinator `json:"bundleCoordJobs"`
	ToString     string        `json:"toString"`
}

// BulkResponse is a coordinator action with the jobs above it.
type BulkResponse struct {
	Bundle      Bundle            `json:"bulkbundle"`
	Coordinator Coordinator       `json:"bulkcoord"`
	Action      CoordinatorAction `json:"bulkaction"`
}
