package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"flowd/internal/hadoopconf"
)

// oozieSite has the applications of testdata/oozie at /app, and the data of the coordinator's first day.
type oozieSite struct{ *site }

func newOozieSite(t *testing.T) oozieSite {
	t.Parallel()
	s := oozieSite{newSite(t)}
	writeFile(t, filepath.Join(s.data, "fs/days/01/_SUCCESS"), "")
	if err := os.CopyFS(filepath.Join(s.data, "fs/app"), os.DirFS("testdata/oozie")); err != nil {
		t.Fatal(err)
	}
	return s
}

// conf is a body as the client sends it, from properties of the form name=value.
func conf(assignments ...string) string {
	values := map[string]string{"user.name": "alice"}
	for _, assignment := range assignments {
		name, value, _ := strings.Cut(assignment, "=")
		values[name] = value
	}
	return `<?xml version="1.0" encoding="UTF-8" standalone="no"?>` + string(hadoopconf.Format(values))
}

// The properties that name each kind of application.
const (
	workflowApp    = "oozie.wf.application.path=/app"
	coordinatorApp = "oozie.coord.application.path=/app"
	bundleApp      = "oozie.bundle.application.path=/app"
)

// send makes a request such as "GET /v2/jobs" with all that the client sends before it.
func (s oozieSite) send(request, body string) answer {
	s.Helper()
	method, path, _ := strings.Cut(request, " ")
	var got answer
	for _, r := range [][3]string{{http.MethodGet, "/versions"}, {method, path, body}} {
		joint := "?"
		if strings.Contains(r[1], "?") {
			joint = "&"
		}
		for _, probed := range []string{r[1], r[1] + joint + "user.name=alice"} {
			if probe := s.ask("", http.MethodOptions, "/oozie"+probed, ""); probe.status != http.StatusOK || probe.body != "" {
				s.Fatalf("OPTIONS %s: %d %s", probed, probe.status, probe.body)
			}
		}
		got = s.ask("", r[0], "/oozie"+r[1], r[2], "Authorization", adminToken, "Content-Type", "application/xml;charset=UTF-8")
		if r[1] == "/versions" && got.body != "[0,1,2]" {
			s.Fatalf("the versions are %s", got.body)
		}
	}
	return got
}

// ok expects success, an answer of a shape unless that is empty, and texts. One that begins with ! must be absent.
func (s oozieSite) ok(request, body, shape string, texts ...string) string {
	s.Helper()
	got, status := s.send(request, body), http.StatusOK
	if strings.HasPrefix(request, "POST") && strings.Contains(request, "/jobs") {
		status = http.StatusCreated
	}
	if got.status != status {
		s.Fatalf("%s: %d %s", request, got.status, got.body)
	}
	if shape != "" {
		decoder := json.NewDecoder(strings.NewReader(got.body))
		decoder.UseNumber()
		var object map[string]any
		if err := decoder.Decode(&object); err != nil {
			s.Fatalf("%s: %v", request, err)
		}
		for _, fault := range misfits(object, shape) {
			s.Errorf("%s: %s", request, fault)
		}
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(got.body, text) == absent {
			s.Errorf("%s is wrong about %s: %.3000s", request, text, got.body)
		}
	}
	return got.body
}

func (s oozieSite) refused(request, body string, status int, code, phrase string) {
	s.Helper()
	got := s.send(request, body)
	message := got.header.Get("oozie-error-message")
	if got.status != status || got.header.Get("oozie-error-code") != code || !strings.HasPrefix(message, code+": ") || !strings.Contains(message, phrase) {
		s.Errorf("%s: %d %s; want %d %s %s", request, got.status, message, status, code, phrase)
	}
}

var submittedID = regexp.MustCompile(`^\{"id":"(\d{7}-\d{15}-flowd-[WCB])"\}$`)

func (s oozieSite) submit(query string, properties ...string) (id string) {
	s.Helper()
	body := s.ok("POST /v2/jobs?user=alice"+query, conf(properties...), "")
	match := submittedID.FindStringSubmatch(body)
	if match == nil {
		s.Fatalf("no id in %s", body)
	}
	return match[1]
}

// eventually polls, as Oozie's clients have to.
func (s oozieSite) eventually(path, text string) {
	s.Helper()
	var got answer
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if got = s.ask(adminToken, http.MethodGet, "/oozie"+path, ""); strings.Contains(got.body, text) {
			return
		}
	}
	s.Fatalf("%s never had %s: %s", path, text, got.body)
}

func (s oozieSite) reaches(id, status string) {
	s.Helper()
	s.eventually("/v2/job/"+id+"?show=status", `{"status":"`+status+`"}`)
}

const jobStatuses = "PREP|PREPSUSPENDED|PREPPAUSED|RUNNING|SUSPENDED|PAUSED|SUCCEEDED|DONEWITHERROR|KILLED|FAILED|IGNORED"

// shapes lists the keys of Oozie's objects. A key is a string or null unless it says otherwise: #integer, @date,
// key=ONE|OF, key[shape of the entries] or key{shape}.
var shapes = map[string]string{
	"workflow": "id appName appPath externalId parentId conf status=PREP|RUNNING|SUSPENDED|SUCCEEDED|KILLED|FAILED @createdTime " +
		"@startTime @endTime @lastModTime user group acl #run consoleUrl actions[node] toString",
	"node": "id name type conf cred status=PREP|RUNNING|OK|ERROR|USER_RETRY|KILLED|FAILED #retries @startTime @endTime transition data " +
		"stats externalId externalStatus externalChildIDs trackerUri consoleUrl errorCode errorMessage #userRetryCount #userRetryMax " +
		"#userRetryInterval toString",
	"coordinator": "coordJobId coordJobName coordJobPath coordExternalId bundleId conf status=" + jobStatuses +
		" executionPolicy=FIFO|LIFO|LAST_ONLY|NONE frequency timeUnit=MINUTE|DAY|WEEK|MONTH|CRON|NONE timeZone #concurrency #timeOut " +
		"#mat_throttling @lastAction @nextMaterializedTime @createdTime @startTime @endTime @pauseTime user group acl consoleUrl #total " +
		"actions[action] toString",
	"action": "id coordJobId #actionNumber type status=WAITING|READY|SUBMITTED|RUNNING|SUSPENDED|SUCCEEDED|KILLED|FAILED|TIMEDOUT|SKIPPED|IGNORED " +
		"createdConf runConf @createdTime @nominalTime @lastModifiedTime externalId externalStatus missingDependencies " +
		"pushMissingDependencies trackerUri consoleUrl errorCode errorMessage toString",
	"bundle": "bundleJobId bundleJobName bundleJobPath bundleExternalId conf status=" + jobStatuses + " timeUnit=MINUTE #timeOut " +
		"@kickoffTime @startTime @endTime @pauseTime @createdTime user group acl consoleUrl bundleCoordJobs[coordinator] toString",
	"bulk":    "bulkbundle{bundle} bulkcoord{coordinator} bulkaction{action}",
	"retry":   "attempt @startTime @endTime consoleUrl",
	"blocked": "#id blockedOn dataSets[dataSet]",
	"sla": "id appName appType=WORKFLOW_JOB|WORKFLOW_ACTION|COORDINATOR_ACTION user #nominalTime #expectedEnd #lastModified " +
		"#expectedDuration #actualDuration jobStatus slaStatus=NOT_STARTED|IN_PROCESS|MET|MISS eventStatus",
}

var keyOfShape = regexp.MustCompile(`^([#@]?)(\w+)([=\[{]?)([^\]}]*)`)

// misfits lists what would crash the client, or make it print a wrong value.
func misfits(object map[string]any, shape string) (faults []string) {
	if named, found := shapes[shape]; found {
		shape = named
	}
	for key := range strings.FieldsSeq(shape) {
		parts := keyOfShape.FindStringSubmatch(key)
		value, fits := object[parts[2]]
		text, isText := value.(string)
		switch parts[1] + parts[3] {
		case "#":
			number, _ := value.(json.Number)
			_, err := number.Int64()
			fits = err == nil
		case "@":
			_, err := time.Parse(http.TimeFormat, text)
			fits = fits && (value == nil || err == nil)
		case "=":
			fits = slices.Contains(strings.Split(parts[4], "|"), text)
		case "{", "[":
			entries, isList := value.([]any)
			if fits = isList; parts[3] == "{" {
				entries, fits = []any{value}, value != nil
			}
			for _, entry := range entries {
				inner, _ := entry.(map[string]any)
				faults = append(faults, misfits(inner, parts[4])...)
			}
		default:
			fits = fits && (value == nil || isText)
		}
		if !fits {
			faults = append(faults, fmt.Sprintf("%s is %#v", key, value))
		}
	}
	return faults
}
