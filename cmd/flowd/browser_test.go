package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"flowd/internal/service"
	"flowd/internal/testbrowser"
	"flowd/internal/testenv"
	"flowd/internal/testserver"
)

// browser is a person at the dashboard.
type browser struct {
	*testing.T
	ctx    context.Context
	server *testserver.Server
}

func openBrowser(t *testing.T) context.Context {
	program := testenv.Program(t, "chromium", "chromium-browser", "google-chrome")
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, closeBrowser := testbrowser.Open(ctx, chromedp.ExecPath(program), chromedp.Env("TZ=Asia/Tokyo"))
	t.Cleanup(closeBrowser)
	return ctx
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	check(b.T, chromedp.Do(b.ctx, steps...))
}

// until waits for a script to give true, also across a change of page.
func (b browser) until(script string) {
	b.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && !!(`+script+`)`))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.body.innerText`))
			b.Fatalf("never true: %s (%v), on this page:\n%s", script, err, text)
		}
	}
}

func (b browser) sees(selector, text string) {
	b.Helper()
	b.until(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))`, selector, text))
}

func (b browser) click(selector string, options ...chromedp.MouseOption) {
	b.Helper()
	b.until(fmt.Sprintf(`document.querySelector(%q)?.checkVisibility()`, selector+":not([aria-busy])"))
	nodes, err := chromedp.Run(b.ctx, chromedp.Nodes(chromedp.CSS(selector)))
	check(b.T, err)
	b.do(chromedp.MouseClickNode(nodes[0], options...))
}

func (b browser) visit(path string) {
	b.Helper()
	b.do(chromedp.Navigate(b.server.URL + path))
}

func (b browser) deploy(definition string) {
	b.Helper()
	_, err := b.server.Deploy(b.Context(), service.Source{Definition: definition, Force: true})
	check(b.T, err)
}

// reports waits at its first step for as long as a pipe is open.
const reports = `
name: reports
params:
  word: {description: Any text}
steps:
  gate:
    shell: {command: [cat, %q]}
  load:
    needs: [gate]
    hive:
      query: |
        CREATE TABLE IF NOT EXISTS t (n INT, s STRING);
        INSERT OVERWRITE TABLE t VALUES (1, '${word}');
        SELECT s FROM t LIMIT 1;
        SELECT sum(n) FROM t;
  report:
    needs: [load]
    hive:
      query: SELECT * FROM t ORDER BY n%s
      conf: {hive.mapred.mode: strict}
`

func TestDashboardInABrowser(t *testing.T) {
	t.Parallel()
	b := browser{t, openBrowser(t), startServer(t, t.TempDir())}
	console := chromedp.Console(b.ctx)
	b.do(chromedp.Navigate(b.server.Login))
	b.sees(".empty", "Nothing has run yet")

	gate := filepath.Join(t.TempDir(), "gate")
	check(t, syscall.Mkfifo(gate, 0o600))
	b.deploy(fmt.Sprintf(reports, gate, ""))
	b.startAndWatch(gate)
	b.findAndRerunTheStrictFailure(gate)
	b.backfill()
	b.rerunDownstream()
	b.manageAToken()
	b.switchZoneAndTheme()

	b.until(`console.log("end") || true`)
	for message, err := range console {
		if check(t, err); message.Text == "end" {
			break
		}
		t.Errorf("console: %s", message.Text)
	}
	b.refuseWhatIsNotOurs() // last, since refusals show in the console
}

func (b browser) refuseWhatIsNotOurs() {
	b.until(`document.body.append(Object.assign(document.createElement("script"), {text: "window.ran = true"})) || !window.ran`)

	// Browsers send the cookie from another port of the same host.
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<html><form method="post" action="%s/api/v1/schedules/daily/resume"><button>Resume</button></form>`, b.server.URL)
	}))
	defer elsewhere.Close()
	b.do(chromedp.Navigate(elsewhere.URL))
	b.click("button")
	b.sees("body", "only for requests from the dashboard itself")
	b.visit("/schedules/daily")
	b.sees(".title .status", "PAUSED")
}

func (b browser) startAndWatch(gate string) {
	b.visit("/workflows/reports")
	b.click("#start")
	b.sees(".fields", "Any text")
	b.do(chromedp.SendKeys(chromedp.CSS(".fields input"), "<img src=x>\r"))
	pipe, err := os.OpenFile(gate, os.O_WRONLY, 0) // returns once the step runs
	check(b.T, err)
	b.sees("#graph .node.RUNNING", "gate")

	b.until(`window.sameLoad = true`)
	b.click("#suspend")
	b.sees(".title .status", "SUSPENDED")
	b.click("#resume")
	b.sees(".title .status", "RUNNING")
	b.click("[data-zoom='+']")
	_, err = pipe.WriteString("first line\nthe NEEDLE\n")
	check(b.T, err)
	b.sees(".log", "the NEEDLE")
	check(b.T, pipe.Close())
	b.sees(".title .status", "FAILED")
	b.until(`window.sameLoad`)
	b.until(`(svg => svg.clientWidth > svg.width.baseVal.value)(document.querySelector("#graph .graph svg"))`)
	for selector, text := range map[string]string{".plan.FETCH": "FETCH", ".plan.JOB": "JOB", ".result td": "<img src=x>"} {
		b.sees(selector, text)
	}
}

func (b browser) findAndRerunTheStrictFailure(gate string) {
	b.visit("/")
	b.click("#failing .row")
	for selector, text := range map[string]string{
		"#cause": "In strict mode", "#cause mark": "ORDER", "#cause p": "Add a LIMIT", ".finding.bad": "order_by_without_limit", "#graph .node.FAILED": "report",
	} {
		b.sees(selector, text)
	}
	b.deploy(fmt.Sprintf(reports, gate, " LIMIT 5"))
	b.click("#rerun-failed")
	b.sees(".title .status", "SUCCEEDED")

	// The gate would not open again, so this ends only if the rerun keeps it.
	b.click(`.from-here[data-body*="load"]`)
	b.click("#yes")
	b.sees("#reruns", "2")
	b.sees(".title .status", "SUCCEEDED")
	b.sees(`.step:has([data-body*="load"]) .attempts`, "Attempt 1")

	b.click(".step .links a")
	b.sees("#text", "first line")
	b.do(chromedp.KeyEvent("/"))
	b.until(`document.activeElement.name == "q" && (document.activeElement.select(), true)`) // the driver types even a key that was handled
	b.do(chromedp.KeyEvent("needle\r"))
	b.sees("#matches mark", "NEEDLE")
	b.visit("/")
	b.sees("#failing", "Nothing is failing")
}

func (b browser) backfill() {
	b.deploy("name: daily\nschedule: {cron: '0 2 * * *', timezone: Europe/Berlin}\nsteps: {a: {shell: {command: ['true']}}}")
	b.visit("/schedules/daily?month=2024-03")
	b.click("#day-2024-03-04")
	b.sees("#times", "2024-03-04 to 2024-03-04")
	b.click("#day-2024-03-06", chromedp.ButtonModifiers(chromedp.ModifierShift))
	b.sees("#times", "2024-03-04 to 2024-03-06")
	b.click("#backfill button")
	b.click("#yes")
	b.sees("#progress", "3 of 3 succeeded")
	b.until(`document.querySelectorAll(".calendar [aria-current] .SUCCEEDED").length == 3`)
	b.click("#rerun")
	b.click("#yes")
	b.sees(".list", "1 rerun")
	b.click("#pause")
	b.sees(".title .status", "PAUSED")
}

func (b browser) manageAToken() {
	b.visit("/admin/tokens")
	b.do(chromedp.SendKeys(chromedp.CSS("#new-token input"), "ci\r"))
	b.sees("[data-answer]", "flowd_")
	b.click("#token-ci button")
	b.click("#yes")
	b.sees("#token-ci", "revoked")
}

func (b browser) switchZoneAndTheme() {
	const oneDay = "/schedules/daily?from=2024-03-04"
	b.visit(oneDay)
	b.sees(".list time", "10:00:00") // 02:00 in Berlin, seen from Tokyo
	b.click("#zone")
	b.sees(".list time", "01:00:00")
	background := func() string {
		colour, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`getComputedStyle(document.body).backgroundColor`))
		check(b.T, err)
		return colour
	}
	before := background()
	b.click("#theme")
	b.visit(oneDay)
	b.sees(".list time", "01:00:00")
	if background() == before {
		b.Errorf("the background is still %s", before)
	}
}
