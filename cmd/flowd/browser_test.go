package main

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"flowd/internal/service"
	"flowd/internal/testenv"
)

func newBrowser(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx
}

const strictFailure = `
name: reports
steps:
  load:
    hive:
      query: |
        CREATE TABLE IF NOT EXISTS t (n INT, s STRING);
        INSERT OVERWRITE TABLE t VALUES (1, '<img src=x>'), (2, 'b');
        SELECT s FROM t LIMIT 1;
        SELECT sum(n) FROM t;
  report:
    needs: [load]
    hive:
      query: SELECT * FROM t ORDER BY n
      conf: {hive.mapred.mode: strict}
`

func TestDashboardShowsPlansAndAStrictFailure(t *testing.T) {
	t.Parallel()
	browser := newBrowser(t)
	server := startServer(t, t.TempDir())
	run, err := server.Submit(t.Context(), service.SubmitRequest{Source: service.Source{Definition: strictFailure}})
	check(t, err)
	_, err = server.Wait(t.Context(), run.ID)
	check(t, err)

	console := chromedp.Console(browser)
	check(t, chromedp.Do(browser, chromedp.Navigate(server.Login), chromedp.Click(chromedp.CSS(".runs a")), chromedp.WaitVisible(chromedp.CSS("#graph svg"))))
	for selector, want := range map[string]string{
		".plan.FETCH":         "FETCH",
		".plan.JOB":           "JOB",
		".result td":          "<img src=x>",
		"#graph .node.FAILED": "report",
		"#cause":              "In strict mode",
		"#cause mark":         "ORDER",
		".finding.bad":        "order_by_without_limit",
	} {
		text, err := chromedp.Run(browser, chromedp.Evaluate[string](`document.querySelector("`+selector+`")?.textContent ?? "missing"`))
		if check(t, err); !strings.Contains(text, want) {
			t.Errorf("%s is %q, without %q", selector, text, want)
		}
	}

	// The button calls the API with the cookie, and the page changes without a reload.
	check(t, chromedp.Do(browser, chromedp.Click(chromedp.CSS("button.primary")), chromedp.WaitReady(chromedp.CSS(".attempts li"))))
	_, err = chromedp.Run(browser, chromedp.Evaluate[bool](`console.log("end"), true`))
	check(t, err)
	for message, err := range console {
		if check(t, err); message.Text == "end" {
			break
		}
		t.Errorf("console: %s", message.Text)
	}
}
