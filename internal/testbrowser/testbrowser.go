// Package testbrowser starts a headless Chromium, for tests and benchmarks.
package testbrowser

import (
	"context"
	"os"
	"slices"

	"github.com/chromedp/chromedp"
)

// Open gives the context of a tab, and the function that closes the browser. The browser starts at the first action.
func Open(ctx context.Context, extra ...chromedp.ExecAllocatorOption) (context.Context, func()) {
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], extra, []chromedp.ExecAllocatorOption{
		chromedp.WindowSize(1200, 1000), chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
	})
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	return ctx, func() {
		closeTab()
		closeBrowser()
	}
}
