package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"flowd/workflow"
	"flowd/workflow/scheduler"
)

// The job properties that ask for notifications.
const (
	runURLProperty  = "oozie.wf.workflow.notification.url"
	stepURLProperty = "oozie.wf.action.notification.url"
	proxyProperty   = "oozie.wf.workflow.notification.proxy"

	occurrenceURLProperty   = "oozie.coord.action.notification.url"
	occurrenceProxyProperty = "oozie.coord.action.notification.proxy"
)

// A notification is tried as in Oozie, and then dropped.
const (
	notificationTimeout = 10 * time.Second
	notificationRetries = 3
	notificationPause   = time.Minute
)

// notifier calls a run's notification URLs when it or its steps change. It never holds a run up.
type notifier struct {
	clock  clockwork.Clock
	logger *slog.Logger

	// ctx ends a while after close is called. sending counts the calls that close waits for.
	ctx     context.Context
	cancel  context.CancelFunc
	sending sync.WaitGroup

	mu    sync.Mutex
	byRun map[string]*notified
}

// notified is what a run's subscriber has been sent.
type notified struct {
	// last holds the latest URL for each step, and under "" for the run.
	last map[string]string
	// tried is closed when the latest call has been tried once, so that calls go out in order.
	tried chan struct{}
}

func newNotifier(clock clockwork.Clock, logger *slog.Logger) *notifier {
	n := &notifier{clock: clock, logger: logger, byRun: map[string]*notified{}}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	return n
}

func (n *notifier) observe(wf *workflow.Workflow, change scheduler.Change) {
	run, runURL, stepURL := &change.Run, wf.Properties[runURLProperty], wf.Properties[stepURLProperty]
	if run.Parent != nil {
		runURL = "" // the parent is the one who waits for it
	}
	if runURL == "" && stepURL == "" {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	state := cmp.Or(n.byRun[run.ID], &notified{last: map[string]string{}})
	n.byRun[run.ID] = state
	notify := func(template, step, status string) {
		address := strings.NewReplacer("$jobId", run.ID, "$parentId", run.Occurrence, "$nodeName", step, "$status", status).Replace(template)
		if template != "" && status != "" && state.last[step] != address {
			state.last[step] = address
			n.send(state, call{runID: run.ID, address: address, proxy: wf.Properties[proxyProperty]})
		}
	}
	if change.RunChanged && !run.Status.Ended() {
		notify(runURL, "", string(run.Status))
	}
	for i := range change.Steps {
		notify(stepURL, change.Steps[i].Name, stepStatus(&change.Steps[i], change.Steps[i+1:]))
	}
	if run.Status.Ended() {
		notify(runURL, "", string(run.Status))
		delete(n.byRun, run.ID)
	}
}

// observeOccurrence calls a coordinator's URL when one of its occurrences has a new status.
func (n *notifier) observeOccurrence(properties map[string]string, o *workflow.Occurrence) {
	address := strings.NewReplacer("$actionId", o.ID, "$status", string(o.Status)).Replace(properties[occurrenceURLProperty])
	if address == "" {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	state := cmp.Or(n.byRun[o.ID], &notified{last: map[string]string{}})
	if n.byRun[o.ID] = state; state.last[""] != string(o.Status) {
		state.last[""] = string(o.Status)
		n.send(state, call{runID: o.ID, address: address, proxy: properties[occurrenceProxyProperty]})
	}
	if o.Status.Ended() {
		delete(n.byRun, o.ID)
	}
}

// stepStatus is Oozie's word for a change in a step, or empty if it sends none.
func stepStatus(record *workflow.StepRecord, following []workflow.StepRecord) string {
	switch {
	case record.Item > 0, record.Status == workflow.StepWaiting, record.Status == workflow.StepSkipped, record.Rerun != record.Through:
		return ""
	case record.Status == workflow.StepRunning:
		return "S:RUNNING"
	case len(following) > 0 && following[0].Name == record.Name && following[0].Attempt > record.Attempt:
		return "S:USER_RETRY"
	}
	return "T:" + cmp.Or(record.Transition, "null")
}

// call is one notification.
type call struct {
	runID, address, proxy string
}

func (n *notifier) send(state *notified, c call) {
	previous, tried := state.tried, make(chan struct{})
	state.tried = tried
	n.sending.Go(func() {
		defer close(tried)
		if previous != nil {
			<-previous
		}
		n.try(c, notificationRetries)
	})
}

func (n *notifier) try(c call, retries int) {
	switch err := c.get(n.ctx); {
	case err == nil:
	case retries > 0 && n.ctx.Err() == nil:
		n.logger.Warn("a notification failed, and is tried again in a minute", "run", c.runID, "error", err)
		n.clock.AfterFunc(notificationPause, func() { n.try(c, retries-1) })
	default:
		n.logger.Warn("a notification is dropped", "run", c.runID, "error", err)
	}
}

func (c call) get(ctx context.Context) error {
	client := &http.Client{Timeout: notificationTimeout}
	if c.proxy != "" {
		proxy := &url.URL{Scheme: "http", Host: strings.TrimPrefix(c.proxy, "http@")}
		if host, socks := strings.CutPrefix(c.proxy, "socks@"); socks {
			proxy = &url.URL{Scheme: "socks5", Host: host}
		}
		client.Transport = &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.address, nil)
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // without the URL, which may hold a token
	}
	response, err := client.Do(request)
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	return nil
}

// close gives the notifications that have not been tried yet a moment to go out.
func (n *notifier) close() {
	defer n.cancel()
	defer time.AfterFunc(notificationTimeout, n.cancel).Stop()
	n.sending.Wait()
}
