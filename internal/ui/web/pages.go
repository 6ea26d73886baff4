package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-kit/log/level"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/view"
)

//go:embed templates assets
var files embed.FS

// pages has the parsed templates.
type pages struct {
	byName map[string]*template.Template
	// assetVersion is in the path of each asset, so that a browser may keep them for good.
	assetVersion string
}

// loadPages gives each page the layout and the other templates of the folder parts.
func loadPages(clock clock.PassiveClock) (*pages, error) {
	p, digest := &pages{byName: map[string]*template.Template{}}, sha256.New()
	// Embedded files cannot fail to be listed or read.
	assets, _ := fs.Glob(files, "assets/*")
	for _, name := range assets {
		content, _ := files.ReadFile(name)
		digest.Write(content)
	}
	p.assetVersion = hex.EncodeToString(digest.Sum(nil)[:6])

	names, _ := fs.Glob(files, "templates/*.html")
	for _, name := range names {
		parsed, err := template.New("").Funcs(p.functions(clock)).ParseFS(files, "templates/parts/*.html", name)
		if err != nil {
			return nil, err
		}
		p.byName[strings.TrimSuffix(path.Base(name), ".html")] = parsed
	}
	return p, nil
}

func (p *pages) functions(clock clock.PassiveClock) template.FuncMap {
	return template.FuncMap{
		"asset": func(file string) string { return "/assets/" + p.assetVersion + "/" + file },
		// text is for whatever a chart or a server has written.
		"text":     redact.Presentable,
		"verbatim": verbatim,
		"short":    view.ShortRevision,
		"path":     pathOf,
		"state":    stateOf,
		"cluster":  clusterOf,
		"hunks":    runsOf,
		"rfc3339":  func(at time.Time) string { return at.UTC().Format(time.RFC3339) },
		"distance": func(at time.Time) string { return distance(clock.Since(at)) },
		"plural":   plural,
		"words":    strings.NewReplacer("-", " ").Replace,
	}
}

var bidiControl = regexp.MustCompile(`[\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

// verbatim is for YAML, which is shown whole. It spells out each character that would turn the text around, and make a line read as another.
func verbatim(text string) string {
	return bidiControl.ReplaceAllStringFunc(text, func(control string) string { return strings.Trim(strconv.QuoteToASCII(control), `"`) })
}

// distance is the size of a time span, in its largest unit. assets/times.js keeps it current, and writes it the same way.
func distance(span time.Duration) string {
	switch span = span.Abs(); {
	case span < 2*time.Minute:
		return fmt.Sprint(int(span.Seconds()), "s")
	case span < 2*time.Hour:
		return fmt.Sprint(int(span.Minutes()), "m")
	case span < 48*time.Hour:
		return fmt.Sprint(int(span.Hours()), "h")
	}
	return fmt.Sprint(int(span.Hours()/24), "d")
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func (p *pages) serveAsset(w http.ResponseWriter, r *http.Request) {
	// During an upgrade, a replica may be asked for the assets of another version.
	if r.PathValue("version") == p.assetVersion {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "assets/"+path.Base(r.PathValue("file")))
}

// page is what the layout is given.
type page struct {
	template string
	// status is zero for 200.
	status int
	// snapshot is nil if the page does not depend on the fleet, or that could not be read.
	snapshot *view.Snapshot

	Title string
	// Section is the link of the header that leads here.
	Section string
	// Follows says which changes have the browser load the page again: followsFleet, the path of a HelmRelease, or none.
	Follows string
	// Notice tells of the action that has led here.
	Notice string
	// Body is for the page's own template.
	Body any

	// render fills in the rest.
	Cluster, User, CSRF string
	// Session is the session's tag. It is empty for someone who is not signed in.
	Session     string
	Version     string
	Waiting     int
	Interrupted bool
}

const followsFleet = "fleet"

// render takes a nil request for someone who is not signed in.
func (s *server) render(w http.ResponseWriter, r *request, p page) {
	if r != nil {
		p.Session, p.Cluster, p.User, p.CSRF = r.session.tag(), s.Cluster, r.session.User, r.session.CSRF
	}
	if p.snapshot != nil {
		p.Version, p.Waiting, p.Interrupted = p.snapshot.Version, len(waitingPlans(p.snapshot)), p.snapshot.Interrupted
	}
	var rendered bytes.Buffer
	if err := s.pages.byName[p.template].ExecuteTemplate(&rendered, "layout", p); err != nil {
		_ = level.Error(s.Logger).Log("msg", "a page cannot be rendered", "page", p.template, "err", err)
		http.Error(w, "This page cannot be rendered. The log has the cause.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(p.status, http.StatusOK))
	_, _ = rendered.WriteTo(w) // The browser may have gone.
}
