package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"

	"github.com/chromedp/chromedp"

	"github.com/helmoperator/helm-operator/test/browser"
	"github.com/helmoperator/helm-operator/test/rig"
)

// reader is someone at the web page, in a real browser.
type reader struct {
	*browser.Tab
	w *world
	// site is the page's URL, without a path.
	site string
}

// newReader has a browser profile of its own. The test fails on an exception in the script, and on all that the content security policy blocks.
func (w *world) newReader(site string) *reader {
	return w.readerIn(must(must(chromium()).NewProfile()), site)
}

func (w *world) readerIn(tab *browser.Tab, site string) *reader {
	w.t.Cleanup(func() {
		tab.Close()
		w.Empty(tab.Complaints())
	})
	return &reader{tab, w, site}
}

// localPage runs `helm-operator ui` for the world's namespace, and opens its link.
func (w *world) localPage(args ...string) (*rig.Page, *reader) {
	w.t.Helper()
	page := must(w.cluster.StartPage(w.ctx, plainBinary, filepath.Join(w.t.TempDir(), "page.log"), append([]string{"-n", w.ns, "--cache-dir="}, args...)...))
	w.t.Cleanup(page.Kill)
	r := w.newReader(page.URL)
	w.Equal(http.StatusOK, must(r.Load(chromedp.Navigate(page.Link()))))
	return page, r
}

func (r *reader) open(path string) (status int) {
	r.w.t.Helper()
	status, err := r.Load(chromedp.Navigate(r.site + path))
	r.w.NoError(err)
	return status
}

// follow clicks on what leads to another page.
func (r *reader) follow(selector string) (status int) {
	r.w.t.Helper()
	r.sees(selector)
	status, err := r.Load(chromedp.Click(chromedp.CSS(selector)))
	r.w.NoError(err, selector)
	return status
}

func (r *reader) click(selector string) {
	r.w.t.Helper()
	r.w.NoError(r.Do(chromedp.Click(chromedp.CSS(selector))))
}

func (r *reader) eval(expression string, args ...any) string {
	r.w.t.Helper()
	value, err := r.Eval(fmt.Sprintf(expression, args...))
	r.w.NoError(err)
	return value
}

// sees waits until the elements that match a selector show some text, with all the parts, and returns that text.
func (r *reader) sees(selector string, parts ...string) (text string) {
	r.w.t.Helper()
	r.w.until(func() (err error) {
		text, err = r.Text(selector)
		if err == nil && (text == "" || !hasAll(text, parts)) {
			all, _ := r.Text("body")
			err = fmt.Errorf("%s shows %q, and not %q. The page has: %.2000s", selector, text, parts, all)
		}
		return err
	})
	return text
}

// source is the whole page as the browser has it.
func (r *reader) source() string { return r.eval("document.documentElement.outerHTML") }

// post sends a form as a script of the page could, with the page's own token unless the fields have one.
func (r *reader) post(path, fields string) (status string) {
	r.w.t.Helper()
	return r.eval(`fetch(%q, {method: 'POST', body: new URLSearchParams({csrf: document.querySelector('[name=csrf]').value, %s})}).then(r => r.status)`, path, fields)
}

// pagePath is that of one of the world's HelmReleases.
func (w *world) pagePath(api, name string) string {
	return "/releases/" + api + "/" + w.ns + "/" + name
}
