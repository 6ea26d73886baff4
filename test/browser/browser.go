package browser

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/helmoperator/helm-operator/test/rig"
)

// Browser is one Chromium process.
type Browser struct {
	ctx  context.Context
	stop func()
}

// Start runs the Chromium that hack/tools.sh has found, with its profile in dir.
func Start(dir string) (*Browser, error) {
	program, err := rig.Program("chromium")
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.UserDataDir(dir), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"), chromedp.WSURLReadTimeout(rig.Patience))
	if os.Geteuid() == 0 {
		// Chromium has no sandbox for root, and refuses to start unless it is told so.
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stopProcess := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stopFirstTab := chromedp.NewContext(allocator)
	b := &Browser{ctx: ctx, stop: func() {
		stopFirstTab()
		stopProcess()
	}}
	if err := chromedp.Do(ctx); err != nil {
		b.stop()
		return nil, err
	}
	return b, nil
}

// Stop ends the process.
func (b *Browser) Stop() { b.stop() }

// Tab is one tab. Each of its methods waits for at most rig.Patience.
type Tab struct {
	ctx context.Context
	// Close closes the tab.
	Close func()

	mu         sync.Mutex
	complaints []string
}

// NewProfile opens a tab that shares no cookies with any other.
func (b *Browser) NewProfile() (*Tab, error) { return newTab(b.ctx, chromedp.WithNewBrowserContext()) }

// NewTab opens a further tab of the same profile.
func (t *Tab) NewTab() (*Tab, error) { return newTab(t.ctx) }

func newTab(parent context.Context, options ...chromedp.ContextOption) (*Tab, error) {
	t := &Tab{}
	t.ctx, t.Close = chromedp.NewContext(parent, options...)
	messages := chromedp.Console(t.ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || strings.Contains(message.Text, "Content Security Policy") {
				t.mu.Lock()
				t.complaints = append(t.complaints, message.Text)
				t.mu.Unlock()
			}
		}
	}()
	// With emulated focus, a tab counts as visible while others are open.
	return t, t.Do(chromedp.EmulateViewport(1280, 800), chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
		return err
	}))
}

// Complaints returns the script's exceptions so far, and all that the content security policy has blocked.
func (t *Tab) Complaints() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.complaints)
}

// Do runs chromedp's actions.
func (t *Tab) Do(steps ...chromedp.Action[chromedp.Void]) error {
	_, err := run(t, chromedp.Steps(steps...))
	return err
}

func run[T any](t *Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(t.ctx, rig.Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// Load runs actions that lead to another page, and returns that page's status once it has loaded.
func (t *Tab) Load(steps ...chromedp.Action[chromedp.Void]) (status int, _ error) {
	ctx, cancel := context.WithTimeout(t.ctx, rig.Patience)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, steps...)
	if err != nil {
		return 0, err
	}
	return int(response.Status), nil
}

// Eval returns the value of a JavaScript expression as text. It waits for a promise.
func (t *Tab) Eval(expression string) (string, error) {
	return run(t, chromedp.Evaluate[string]("Promise.resolve("+expression+").then(String)", chromedp.EvalAwaitPromise))
}

// Text returns what a reader sees of the elements that match a CSS selector, with each run of white space as one space.
func (t *Tab) Text(selector string) (string, error) {
	text, err := t.Eval(fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText ?? e.textContent).join(' ')", selector))
	return strings.Join(strings.Fields(text), " "), err
}

// PreferDark sets the system's colour scheme, as the page sees it.
func (t *Tab) PreferDark(dark bool) error {
	scheme := map[bool]string{false: "light", true: "dark"}[dark]
	return t.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		return err
	}))
}

// Screenshot saves the whole page as a PNG.
func (t *Tab) Screenshot(file string) error {
	picture, err := run(t, chromedp.FullScreenshot(100))
	if err != nil {
		return err
	}
	return os.WriteFile(file, picture, 0o644)
}
