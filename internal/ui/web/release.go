package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/view"
)

// readTime bounds what a page reads for one release, whose cluster may hang.
const readTime = 30 * time.Second

// subject is the HelmRelease that a page is about, with what its forms need.
type subject struct {
	*view.HelmRelease
	CSRF string
	// Denied says why the user may not change it. It is empty if they may.
	Denied string
}

func (r *request) subject(hr *view.HelmRelease) (subject, error) {
	about := subject{HelmRelease: hr, CSRF: r.session.CSRF}
	allowed, err := view.MayPatch(r.Context(), r.user.clients, hr)
	switch {
	case !allowed:
		about.Denied = fmt.Sprintf("You may not change this HelmRelease. That takes the right to patch %s in namespace %s.", hr.API().Resource().GroupResource(), hr.Ref.Namespace)
	case hr.Deleting:
		about.Denied = "This HelmRelease is being deleted."
	}
	return about, err
}

// releasePage is the body of a HelmRelease's page.
type releasePage struct {
	subject
	// Seen is a field of its own, since it has names in common with the HelmRelease.
	Seen    *view.Inspection
	Actions []action
	// Commands are those of the advice.
	Commands []string
	Timeline []moment
	// Dependencies are those that the user may see.
	Dependencies []*view.HelmRelease
	// Holder has the claim that this HelmRelease wants, if the user may see it.
	Holder *view.HelmRelease
	// RecordsProblem and EventsProblem say why a part is missing.
	RecordsProblem, EventsProblem string
}

// HasOtherError reports whether the last error says more than the status does.
func (p *releasePage) HasOtherError() bool {
	return !strings.Contains(p.Seen.Message, p.Seen.LastError)
}

// HasButtonForAdvice reports whether the last command of the advice is one of the page's actions.
func (p *releasePage) HasButtonForAdvice() bool {
	commands := p.Seen.Next.Commands
	return len(commands) > 0 && slices.ContainsFunc(p.Actions, func(each action) bool { return each.Name == commands[len(commands)-1].Verb })
}

// Commit is that of the revision in service, unless the status names it already.
func (p *releasePage) Commit() string {
	for _, each := range p.Seen.Revisions {
		if each.Revision == p.Seen.InService && each.Commit != p.Reported.Revision {
			return each.Commit
		}
	}
	return ""
}

// moment is one entry of the timeline. It has either a Revision or an Event.
type moment struct {
	Time     time.Time
	Revision *view.RevisionDetails
	// Before is the revision that a diff of this one starts from, or zero.
	Before int
	Event  *view.Event
}

// timelineOf has the newest first. A revision follows the Events of its second, which mostly tell of its end.
func timelineOf(seen *view.Inspection) (timeline []moment) {
	const mostEvents = 50
	newestFirst := func(a, b moment) int { return b.Time.Compare(a.Time) }
	for i := range slices.Backward(seen.Events) {
		timeline = append(timeline, moment{Time: seen.Events[i].Time, Event: &seen.Events[i]})
	}
	slices.SortStableFunc(timeline, newestFirst)
	timeline = timeline[:min(len(timeline), mostEvents)]
	for i := range slices.Backward(seen.Revisions) {
		entry := moment{Time: seen.Revisions[i].Time, Revision: &seen.Revisions[i]}
		for _, earlier := range seen.Revisions[:i] {
			// Each attempt at a change is compared with what ran, and not with the attempt before it.
			if seen.RecordsError == nil && (earlier.Status != "failed" || entry.Before == 0 || entry.Revision.Restored != 0) {
				entry.Before = earlier.Revision
			}
		}
		timeline = append(timeline, entry)
	}
	slices.SortStableFunc(timeline, newestFirst)
	return timeline
}

// whyUnread is empty for a nil error. right completes "That takes the right to".
func whyUnread(err error, what, right string) string {
	switch {
	case err == nil:
		return ""
	case apierrors.IsForbidden(err):
		return fmt.Sprintf("You may not read %s. That takes the right to %s.", what, right)
	}
	return fmt.Sprintf("Reading %s failed: %s. See to that, and load this page again.", what, redact.Presentable(err.Error()))
}

func whyNoRecords(hr *view.HelmRelease, err error) string {
	if hr.KubeConfig != nil {
		return whyUnread(err, "Helm's records", fmt.Sprintf("get Secret %s/%s, which has the kubeconfig", hr.Ref.Namespace, hr.KubeConfig.Secret))
	}
	return whyUnread(err, "Helm's records", "list Secrets in namespace "+cmp.Or(hr.Installed, hr.Release).Namespace)
}

// snapshotWith returns the fleet for a page that was made from hr, or nil. If the fleet has another state of
// that HelmRelease, the result has no Version, so that the script loads the page again at the next event.
func (r *request) snapshotWith(hr *view.HelmRelease) *view.Snapshot {
	snapshot, err := r.user.fleet.Snapshot(r.Context(), false)
	if err != nil {
		// The page is of use without the fleet, and its script says that it is not live.
		return nil
	}
	if slices.ContainsFunc(snapshot.HelmReleases, func(other *view.HelmRelease) bool {
		return other.Ref == hr.Ref && other.ResourceVersion != hr.ResourceVersion
	}) {
		snapshot.Version = ""
	}
	return snapshot
}

func (s *server) showRelease(w http.ResponseWriter, r *request, hr *view.HelmRelease) error {
	about, err := r.subject(hr)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), readTime)
	defer cancel()
	seen, snapshot := view.Inspect(ctx, r.user.clients, hr, s.Clock.Now()), r.snapshotWith(hr)
	body := &releasePage{
		subject: about, Seen: seen, Actions: actionsOf(about, seen), Timeline: timelineOf(seen),
		RecordsProblem: whyNoRecords(hr, seen.RecordsError), EventsProblem: whyUnread(seen.EventsError, "the Events", "list them in namespace "+hr.Ref.Namespace),
	}
	for _, command := range seen.Next.Commands {
		body.Commands = append(body.Commands, s.CommandLine(command))
	}
	if snapshot != nil {
		body.Dependencies, body.Holder = hr.DependenciesAmong(snapshot.HelmReleases), hr.HolderAmong(snapshot.HelmReleases)
	}
	s.render(w, r, page{template: "release", snapshot: snapshot, Title: hr.Ref.String(), Follows: pathOf(hr), Notice: notices[r.URL.Query().Get("done")], Body: body})
	return nil
}
