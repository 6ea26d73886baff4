package cli

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/internal/view"
)

// table prints rows as they come, so its columns can only grow.
type table struct {
	*app
	// namespaces, apis and health are set if there is a column for them.
	namespaces, apis, health bool
	widths                   []int
	started                  bool
}

const columnGap = "  "

func (a *app) newTable(namespaces bool, first []*view.HelmRelease, watching bool) *table {
	t := &table{app: a, namespaces: namespaces, apis: len(view.APIsOf(first)) > 1}
	t.health = slices.ContainsFunc(first, func(hr *view.HelmRelease) bool { return hr.Health() != "" })
	t.fit(t.header())
	for _, hr := range first {
		t.fit(t.cells(hr, hr.State))
	}
	if watching {
		// Leave room for the states that are likely to come, so that later rows line up.
		t.fit(t.columns("", "", "", string(metav1.ConditionUnknown), model.ReasonAwaitingApproval, model.ReasonProgressing, "", ""))
	}
	return t
}

func (t *table) header() []string {
	return t.columns("NAMESPACE", "NAME", "API", "READY", "STATUS", "HEALTH", "REVISION", "AGE")
}

func (t *table) cells(hr *view.HelmRelease, now view.State) []string {
	return t.columns(hr.Ref.Namespace, hr.Ref.Name, hr.API().Name, string(now.Ready), now.Reason, cmp.Or(hr.Health(), "-"),
		cmp.Or(view.ShortRevision(hr.Reported.Revision), "-"), t.age(hr.Created))
}

func (t *table) columns(cells ...string) []string {
	if !t.health {
		cells = slices.Delete(cells, 5, 6)
	}
	if !t.apis {
		cells = slices.Delete(cells, 2, 3)
	}
	if t.namespaces {
		return cells
	}
	return cells[1:]
}

func (t *table) fit(cells []string) {
	if t.widths == nil {
		t.widths = make([]int, len(cells))
	}
	for i, cell := range cells {
		t.widths[i] = max(t.widths[i], len(cell))
	}
}

func (t *table) print(hr *view.HelmRelease, now view.State) {
	if t.format == "name" {
		t.out.printf("helmrelease.%s/%s\n", hr.API().GroupVersion.Group, hr.Ref.Name)
		return
	}
	if !t.started {
		t.started = true
		t.line(t.header(), "MESSAGE", plain)
	}
	message, c := now.Message, colourOf(now)
	if now.Succeeded() && hr.Failing() {
		message, c = hr.Message(), red
	}
	t.line(t.cells(hr, now), message, c)
}

func (t *table) line(cells []string, message string, c colour) {
	t.fit(cells)
	var line strings.Builder
	used, status := 0, slices.Index(t.header(), "STATUS")
	for i, cell := range cells {
		padding := strings.Repeat(" ", t.widths[i]-len(cell)) + columnGap
		cell = redact.Presentable(cell)
		if i == status {
			cell = t.out.paint(c, cell)
		}
		line.WriteString(cell + padding)
		used += t.widths[i] + len(columnGap)
	}
	switch {
	case t.format == "wide":
		message = (&screen{}).clip(0, message)
	case t.out.width > 0 && t.out.width-used < len("MESSAGE"):
		message = ""
	default:
		message = t.out.clip(used, message)
	}
	t.out.printf("%s\n", strings.TrimRight(line.String()+message, " "))
}
