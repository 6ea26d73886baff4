package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/base/redact"
	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

func (a *app) getCommand() *cobra.Command {
	which, watching := selection{all: true}, false
	command := &cobra.Command{
		Use: "get [NAME...]", Short: "List HelmReleases and how they stand", ValidArgsFunction: a.completeNames,
		Example: a.examples("$0 get -A", "$0 get --watch -l team=shop", "$0 get web -o yaml"),
		RunE: func(command *cobra.Command, names []string) error {
			return a.get(command.Context(), which, names, watching)
		},
	}
	which.addFlags(command.Flags())
	command.Flags().BoolVarP(&watching, "watch", "w", false, "go on, with a line for each change")
	a.addFormats(command, "wide", "name")
	return command
}

func (a *app) get(ctx context.Context, which selection, names []string, watching bool) error {
	clients, err := a.connect()
	if err != nil {
		return err
	}
	chosen, err := a.choose(ctx, clients, which, names)
	if err != nil {
		return err
	}
	t := a.newTable(which.everywhere, chosen, watching)
	switch {
	case watching:
		return a.watch(ctx, clients, which, names, chosen, t)
	case a.structured() && len(names) == 1:
		return a.printStructured(typed(chosen[0]))
	case a.structured():
		list := v1.HelmReleaseList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, Items: []v1.HelmRelease{}}
		for _, hr := range chosen {
			list.Items = append(list.Items, *typed(hr))
		}
		return a.printStructured(list)
	case len(chosen) == 0 && which.everywhere:
		a.err.printf("No HelmReleases found.\n")
	case len(chosen) == 0:
		a.err.printf("No HelmReleases found in namespace %s.\n", a.namespace())
	}
	for _, hr := range chosen {
		t.print(hr, stateOf(hr))
	}
	return nil
}

func typed(hr *v1.HelmRelease) *v1.HelmRelease {
	hr = hr.DeepCopy()
	hr.SetGroupVersionKind(v1.SchemeGroupVersion.WithKind("HelmRelease"))
	hr.ManagedFields = nil
	return hr
}

func (a *app) watch(ctx context.Context, clients *cluster.Clients, which selection, names []string, chosen []*v1.HelmRelease, t *table) error {
	shown := map[types.UID]state{}
	show := func(hr *v1.HelmRelease, deleted bool) bool {
		now := stateOf(hr)
		if deleted {
			now = state{metav1.ConditionUnknown, "Deleted", ""}
		}
		named := len(names) == 0 || slices.ContainsFunc(chosen, func(other *v1.HelmRelease) bool { return other.Name == hr.Name })
		if !named || shown[hr.UID] == now {
			return false
		}
		if shown[hr.UID] = now; !a.structured() {
			t.print(hr, now)
			return false
		}
		if a.format == "yaml" {
			a.out.printf("---\n")
		}
		return a.printStructured(typed(hr)) != nil
	}
	for _, hr := range chosen {
		show(hr, false)
	}
	if err := follow(ctx, clients, a.scope(which), which.labels, show); ctx.Err() == nil {
		return err
	}
	return nil
}

// table prints rows as they come, so its columns can only grow.
type table struct {
	*app
	namespaces bool
	widths     []int
	started    bool
}

const columnGap = "  "

func (a *app) newTable(namespaces bool, first []*v1.HelmRelease, watching bool) *table {
	t := &table{app: a, namespaces: namespaces}
	t.fit(t.header())
	for _, hr := range first {
		t.fit(t.cells(hr, stateOf(hr)))
	}
	if watching {
		t.fit(t.cells(&v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.Now()}}, state{metav1.ConditionUnknown, v1.ReasonAwaitingApproval, ""}))
	}
	return t
}

func (t *table) header() []string {
	return t.columns("NAMESPACE", "NAME", "READY", "STATUS", "REVISION", "AGE")
}

func (t *table) cells(hr *v1.HelmRelease, now state) []string {
	return t.columns(hr.Namespace, hr.Name, string(now.ready), now.reason, cmp.Or(short(hr.Status.Revision), "-"), age(hr.CreationTimestamp.Time))
}

func (t *table) columns(cells ...string) []string {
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

func (t *table) print(hr *v1.HelmRelease, now state) {
	if t.format == "name" {
		t.out.printf("helmrelease.helm.fluxcd.io/%s\n", hr.Name)
		return
	}
	if !t.started {
		t.started = true
		t.line(t.header(), "MESSAGE", plain)
	}
	t.line(t.cells(hr, now), now.message, now.colour())
}

func (t *table) line(cells []string, message string, c colour) {
	t.fit(cells)
	var line strings.Builder
	used, status := 0, slices.Index(t.header(), "STATUS")
	for i, cell := range cells {
		padding := strings.Repeat(" ", t.widths[i]-len(cell)) + columnGap
		if cell = redact.Presentable(cell); i == status {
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
