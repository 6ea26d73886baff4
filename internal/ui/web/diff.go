package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/release"
)

// openLines is the length up to which a diff is shown without a click. That of a deletion always is.
const openLines = 400

// changeSet is the objects that a plan or a comparison changes, with the deletions first.
type changeSet struct {
	Objects []objectChange
	// Deletions are the first of Objects.
	Deletions []objectChange
	Restarts  []string
	Images    []release.ImageChange
	// Values is the diff of the values, if there is one.
	Values string
}

type objectChange struct {
	release.ObjectChange
	// Anchor is its id on the page.
	Anchor         string
	Added, Removed int
	LosesData      bool
	Open           bool
}

// newChangeSet takes a prefix for the ids, since a page may have several plans.
func newChangeSet(prefix string, plan *release.Plan, values string) changeSet {
	set := changeSet{Restarts: plan.Restarts, Images: plan.Images, Values: values}
	for i, change := range view.ByRisk(plan) {
		lines, deletes := "\n"+change.Diff, view.RiskOfChange(plan, change) <= view.RiskDeletes
		set.Objects = append(set.Objects, objectChange{
			ObjectChange: change, Anchor: fmt.Sprintf("change-%s-%d", prefix, i), LosesData: view.LosesData(change),
			Added: strings.Count(lines, "\n+"), Removed: strings.Count(lines, "\n-"), Open: deletes || strings.Count(lines, "\n") <= openLines,
		})
		if deletes {
			set.Deletions = set.Objects[:i+1]
		}
	}
	return set
}

// LosesData reports whether any deletion takes data with it.
func (c changeSet) LosesData() bool { return len(c.Objects) > 0 && c.Objects[0].LosesData }

// run is adjacent lines of a diff that have one sign. As one element each, they keep a long diff light for a browser.
type run struct {
	// Sign is "+", "-", "@" or " ".
	Sign, Text string
}

func runsOf(diff string) (runs []run) {
	start, end := 0, 0
	for line := range strings.Lines(diff) {
		if len(runs) == 0 || runs[len(runs)-1].Sign != line[:1] {
			runs, start = append(runs, run{Sign: line[:1]}), end
		}
		end += len(line)
		runs[len(runs)-1].Text = diff[start:end]
	}
	return runs
}

// diffPage is the body of the page that compares two revisions.
type diffPage struct {
	*view.HelmRelease
	Revisions []view.RevisionDetails
	From, To  int
	Summary   string
	Changes   changeSet
	// Problem says why the two cannot be compared.
	Problem string
}

// revisionIn reads the number of a revision from a form or a query. If there is none it returns otherwise.
func revisionIn(r *request, field string, otherwise int) (int, error) {
	text := r.FormValue(field)
	if text == "" {
		return otherwise, nil
	}
	revision, err := strconv.ParseInt(text, 10, 32)
	if err != nil || revision < 1 {
		return 0, &problem{http.StatusBadRequest, "That is not the number of a revision", "Go back, and choose one from the list.", text}
	}
	return int(revision), nil
}

func (s *server) showDiff(w http.ResponseWriter, r *request, hr *view.HelmRelease) error {
	ctx, cancel := context.WithTimeout(r.Context(), readTime)
	defer cancel()
	records, err := view.ReadRecords(ctx, r.user.clients, hr)
	if err != nil {
		return err
	}
	to, toErr := revisionIn(r, "to", records.Latest())
	from, fromErr := revisionIn(r, "from", cmp.Or(records.Before(to), to))
	if err := cmp.Or(toErr, fromErr); err != nil {
		return err
	}
	body := &diffPage{HelmRelease: hr, Revisions: records.Details(), From: from, To: to}
	p := page{template: "diff", snapshot: r.snapshotWith(hr), Title: fmt.Sprintf("%s: revision %d to %d", hr.Ref, from, to), Body: body}
	if comparison, err := records.Compare(ctx, from, to); err != nil {
		p.status, body.Problem = http.StatusNotFound, err.Error()
	} else {
		body.Summary, body.Changes = comparison.Summary(), newChangeSet("diff", &comparison.Plan, comparison.Values)
	}
	s.render(w, r, p)
	return nil
}
