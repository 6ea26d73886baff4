package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/view"
)

// rowsShown is how many HelmReleases the fleet lists until it is asked for all.
const rowsShown = 200

// filter is the query of the fleet's URL.
type filter struct {
	Search, Namespace, Cluster, Labels, State string
	All                                       bool
}

func filterOf(query url.Values) filter {
	get := func(name string) string { return strings.TrimSpace(query.Get(name)) }
	return filter{get("q"), get("namespace"), get("cluster"), get("labels"), get("state"), query.Has("all")}
}

func (f filter) url() string {
	query := url.Values{}
	for name, value := range map[string]string{"q": f.Search, "namespace": f.Namespace, "cluster": f.Cluster, "labels": f.Labels, "state": f.State} {
		if value != "" {
			query.Set(name, value)
		}
	}
	if f.All {
		query.Set("all", "true")
	}
	return strings.TrimSuffix("/?"+query.Encode(), "?")
}

// WithState is the URL of the same filter for another state, or with "" for all.
func (f filter) WithState(name string) string {
	f.State = name
	return f.url()
}

// WithAll is the URL of the same filter with no limit on the rows.
func (f filter) WithAll() string {
	f.All = true
	return f.url()
}

// admits leaves out the state and the labels. Each word of the search has to be in something that the row shows.
func (f filter) admits(hr *view.HelmRelease) bool {
	if (f.Namespace != "" && hr.Ref.Namespace != f.Namespace) || (f.Cluster != "" && clusterOf(hr) != f.Cluster) {
		return false
	}
	if f.Search == "" {
		return true
	}
	text := strings.ToLower(strings.Join([]string{hr.Ref.String(), hr.Release.Name, hr.Source(), hr.Reported.Revision, hr.State.Reason, redact.URLs(hr.Message())}, "\n"))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(f.Search)), func(word string) bool { return !strings.Contains(text, word) })
}

// fleetPage is the body of the fleet.
type fleetPage struct {
	*view.Snapshot
	Filter filter
	// FilterError says what is wrong with the labels. Nothing matches then.
	FilterError string
	// Namespaces and Clusters are the choices of the filter.
	Namespaces, Clusters []string
	// Counts go by the filter without its state, and Total is their sum.
	Counts []stateCount
	Total  int
	// NeedPerson counts those of Total that wait for someone.
	NeedPerson int
	// Rows are the first of the Matching ones.
	Rows     []*view.HelmRelease
	Matching int
}

type stateCount struct {
	*state
	Count int
}

// ShowsClusters reports whether there is more than the one cluster.
func (p *fleetPage) ShowsClusters() bool {
	return slices.ContainsFunc(p.Clusters, func(name string) bool { return name != localCluster })
}

func newFleetPage(snapshot *view.Snapshot, f filter) *fleetPage {
	p := &fleetPage{Snapshot: snapshot, Filter: f}
	selector, err := labels.Parse(f.Labels)
	if err != nil {
		selector, p.FilterError = labels.Nothing(), err.Error()
	}
	// What the URL has chosen stays a choice, even if nothing is there.
	namespaces, clusters := sets.New(f.Namespace), sets.New(f.Cluster)
	byState := map[*state][]*view.HelmRelease{}
	for _, hr := range snapshot.HelmReleases {
		namespaces.Insert(hr.Ref.Namespace)
		clusters.Insert(clusterOf(hr))
		if selector.Matches(labels.Set(hr.Labels)) && f.admits(hr) {
			byState[stateOf(hr)] = append(byState[stateOf(hr)], hr)
		}
	}
	p.Namespaces, p.Clusters = sets.List(namespaces.Delete("")), sets.List(clusters.Delete(""))
	for _, each := range states {
		count := len(byState[each])
		p.Counts, p.Total = append(p.Counts, stateCount{each, count}), p.Total+count
		if each.NeedsPerson {
			p.NeedPerson += count
		}
		if f.State == "" || f.State == each.Name {
			p.Rows = append(p.Rows, byState[each]...)
		}
	}
	p.Matching = len(p.Rows)
	if !f.All {
		p.Rows = p.Rows[:min(p.Matching, rowsShown)]
	}
	return p
}

// snapshot looks for new rights when a person asks for the page, and not when the script does.
func (r *request) snapshot() (*view.Snapshot, error) {
	return r.user.fleet.Snapshot(r.Context(), r.Header.Get("Sec-Fetch-Mode") != "same-origin")
}

func (s *server) showFleet(w http.ResponseWriter, r *request) error {
	snapshot, err := r.snapshot()
	if err != nil {
		return err
	}
	s.render(w, r, page{template: "fleet", snapshot: snapshot, Title: "Fleet", Section: "fleet", Follows: followsFleet, Body: newFleetPage(snapshot, filterOf(r.URL.Query()))})
	return nil
}
