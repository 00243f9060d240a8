// Screenshot takes the README's picture: it runs the demo, checks a trade in
// Chromium, and saves the top of the page to the PNG file that is its argument.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/ledger/pg"
)

func main() {
	pg.RunKeeperIfAsked()
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "screenshot:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: screenshot FILE.png")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	d, err := demo.Start(ctx, demo.Options{News: os.Stderr})
	if err != nil {
		return err
	}
	defer d.Close()
	tab, stop, err := browsertest.Start(ctx)
	if err != nil {
		return err
	}
	defer stop()

	err = chromedp.Do(tab,
		chromedp.EmulateViewport(1160, 1000),
		chromedp.Navigate(d.SiteURL+"agent.html?outcome=ACTED&asset=NVDA&desk="+d.Rebalance.String()),
		chromedp.Click(chromedp.CSS("#entries .entry a")),
		chromedp.Click(chromedp.CSS("#check .primary")),
		chromedp.WaitVisible(chromedp.CSS(".standing.verified")),
	)
	if err != nil {
		return err
	}
	picture, err := chromedp.Run(tab, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	return os.WriteFile(args[0], picture, 0o644)
}
