package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// tellingLength is how much of a secret counts as a leak. YAML's errors quote
// the first seven characters of a value.
const tellingLength = 7

// planted maps each telling piece of a secret to what the secret is for.
type planted map[string]string

// word makes a secret that also passes for the name of an object. Escaping for a
// URL, JSON or YAML leaves it as it is, so a search finds those forms too.
func (p planted) word(purpose string) string {
	word := "s" + strings.ToLower(rand.Text()[:19])
	p.add(purpose, word)
	return word
}

// phrase makes a secret that each format escapes differently, and that YAML folds.
func (p planted) phrase(purpose string) string {
	return fmt.Sprintf(`%s "%s" <%s&%s>, it's: %s/%s`, p.word(purpose), p.word(purpose), p.word(purpose), p.word(purpose), p.word(purpose), p.word(purpose))
}

func (p planted) add(purpose, secret string) {
	for i := 0; i+tellingLength <= len(secret); i++ {
		p[secret[i:i+tellingLength]] = purpose
	}
}

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{10,}`)

// in returns, by purpose, a line of text that gives a secret away.
func (p planted) in(text string) map[string]string {
	leaks := map[string]string{}
	for line := range strings.Lines(text) {
		readings := []string{line}
		for _, run := range base64Run.FindAllString(line, -1) {
			for skip := range 4 {
				decoded, _ := base64.RawStdEncoding.DecodeString(run[skip:]) // What came before a ragged end is returned.
				readings = append(readings, string(decoded))
			}
		}
		for _, reading := range readings {
			for i := 0; i+tellingLength <= len(reading); i++ {
				if purpose, found := p[reading[i:i+tellingLength]]; found {
					leaks[purpose] = line
				}
			}
		}
	}
	return leaks
}

// exposure gathers what people who may not read Secrets get to see. It watches,
// because a status or a record that leaks may be replaced a moment later.
type exposure struct {
	w *world

	mu   sync.Mutex
	seen map[string]string
}

func (w *world) watchExposure() *exposure {
	e := &exposure{w: w, seen: map[string]string{}}
	e.follow("HelmRelease", "", func(o *unstructured.Unstructured) { e.note("statuses", o.Object["status"]) })
	e.follow("Event", "", func(o *unstructured.Unstructured) { e.note("Events", o.Object) })
	e.follow("Lease", "", func(o *unstructured.Unstructured) { e.note("Leases", o.Object) })
	e.follow("Secret", "owner=helm", func(o *unstructured.Unstructured) {
		e.note("records' metadata", o.Object["metadata"])
		e.note("records' descriptions", descriptionOf(o))
	})
	return e
}

func (e *exposure) follow(kind, selector string, see func(*unstructured.Unstructured)) {
	api := e.w.api(kind)
	// The client ends each request after a minute, so the watch has to resume.
	watcher := must(watchtools.NewRetryWatcherWithContext(e.w.ctx, must(api.List(e.w.ctx, metav1.ListOptions{})).GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return api.Watch(ctx, options)
		},
	}))
	var following sync.WaitGroup
	following.Go(func() {
		for event := range watcher.ResultChan() {
			if object, ok := event.Object.(*unstructured.Unstructured); ok && event.Type != watch.Error {
				see(object)
			}
		}
	})
	e.w.t.Cleanup(following.Wait)
}

func (e *exposure) note(place string, parts ...any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.seen[place] += fmt.Sprintf("%q\n", fmt.Sprint(parts...))
}

// places returns all that has been shown so far, by where.
func (e *exposure) places() map[string]string {
	places := map[string]string{"the log": e.w.operator.AllLogs(), "metrics": must(e.w.operator.Request(http.MethodGet, "/metrics"))}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, place := range []string{"statuses", "Events", "Leases", "records' metadata", "records' descriptions"} {
		places[place] = e.seen[place]
	}
	return places
}

// descriptionOf returns what `helm history` shows of a record.
func descriptionOf(record *unstructured.Unstructured) string {
	text, _, _ := unstructured.NestedString(record.Object, "data", "release")
	packed := must(base64.StdEncoding.DecodeString(string(must(base64.StdEncoding.DecodeString(text)))))
	var release struct{ Info struct{ Description string } }
	if err := json.NewDecoder(must(gzip.NewReader(bytes.NewReader(packed)))).Decode(&release); err != nil {
		panic(err)
	}
	return release.Info.Description
}
