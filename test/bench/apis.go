package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmoperator/helm-operator/internal/api/fluxv2"
	"github.com/helmoperator/helm-operator/test/rig"
)

// apiForm is one way to write the benchmark's HelmReleases, and what those have cost.
type apiForm struct {
	name string
	// publish offers an edition of the chart, and returns the revision that a status will show.
	publish   func(edition int) (revision string, err error)
	create    func(name string) error
	deleteAll func() error

	install, upgrade, uninstall cost
}

// life is the cost of one object's install, upgrade and uninstall together.
func (f *apiForm) life() cost {
	return cost{releases: f.install.releases, cpu: f.install.cpu + f.upgrade.cpu + f.uninstall.cpu}
}

// apis has one operator release one chart for objects of Flux v1 and of Flux 2. None of them
// waits. They take turns, so that a drift in the machine's speed hits all alike.
func (b *bench) apis() error {
	const rounds = 3
	return b.onSite(func(s *site) error {
		forms, err := s.startBothAPIs()
		if err != nil {
			return err
		}
		// Round 0 is not counted: it fills the caches, and starts the rendering children.
		for round := range rounds + 1 {
			for turn := range forms {
				form := forms[(round+turn)%len(forms)]
				if round == 0 {
					form = new(*form)
				}
				if err := s.live(form, round*len(forms)+turn); err != nil {
					return fmt.Errorf("%s: %w\nThe operator's log ends:\n%s", form.name, err, tail(s.operator.Log()))
				}
			}
		}
		for _, form := range forms {
			form.install.print(form.name + ": install")
			form.upgrade.print(form.name + ": upgrade")
			form.uninstall.print(form.name + ": uninstall")
		}
		for _, form := range forms[1:] {
			b.judgeCPU("CPU per object, "+form.name+" / Flux v1", form.life(), forms[0].life(), 1.2)
		}
		return nil
	})
}

// startBothAPIs starts the operator, and returns Flux v1's form first.
func (s *site) startBothAPIs() ([]*apiForm, error) {
	if err := s.cluster.InstallFluxCRDs(s.ctx); err != nil {
		return nil, err
	}
	sources, err := s.cluster.StartSourceController(s.siteCtx)
	if err != nil {
		return nil, err
	}
	if err := s.startOperator("--apis=flux-v1,flux-v2"); err != nil {
		return nil, err
	}
	if err := s.watchFluxStatuses(); err != nil {
		return nil, err
	}
	return []*apiForm{
		s.fluxV1Form(),
		s.fluxV2Form("Flux 2 with chartRef", sources, "OCIRepository", `{"chartRef": {"kind": "OCIRepository", "name": "web"}}`),
		s.fluxV2Form("Flux 2 with chart", sources, "HelmRepository", `{"chart": {"spec": {"chart": "web", "sourceRef": {"kind": "HelmRepository", "name": "web"}}}}`),
	}, nil
}

func (s *site) fluxV1Form() *apiForm {
	client := s.cluster.HelmReleases(namespace)
	return &apiForm{
		name: "Flux v1",
		publish: func(edition int) (string, error) {
			commit, err := s.repo.Commit(chart(edition).AtVersion(versionOf(edition)).Under(chartPath))
			return commit, cmp.Or(err, s.operator.SyncGit())
		},
		create: func(name string) error {
			_, err := client.Create(s.ctx, helmRelease(name, s.repo.URL, chartPath), metav1.CreateOptions{})
			return err
		},
		deleteAll: func() error { return client.DeleteCollection(s.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}) },
	}
}

// fluxV2Form takes the kind of the source, and the part of the spec that names it, as JSON.
func (s *site) fluxV2Form(name string, sources *rig.SourceController, kind, source string) *apiForm {
	client := s.cluster.FluxReleases(namespace)
	return &apiForm{
		name: name,
		publish: func(edition int) (string, error) {
			_, err := sources.Publish(s.ctx, kind, namespace, "web", chart(edition).AtVersion(versionOf(edition)))
			return versionOf(edition), err
		},
		create: func(name string) error {
			hr := &fluxv2.HelmRelease{}
			hr.Name, hr.Spec = name, helmv2.HelmReleaseSpec{
				Interval: metav1.Duration{Duration: time.Hour}, Values: &apiextensionsv1.JSON{Raw: []byte(values)},
				Install: &helmv2.Install{DisableWait: true}, Upgrade: &helmv2.Upgrade{DisableWait: true}, Uninstall: &helmv2.Uninstall{DisableWait: true},
			}
			if err := json.Unmarshal([]byte(source), &hr.Spec); err != nil {
				return err
			}
			_, err := client.Create(s.ctx, hr, metav1.CreateOptions{})
			return err
		},
		deleteAll: func() error { return client.DeleteCollection(s.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}) },
	}
}

func versionOf(edition int) string { return fmt.Sprintf("1.%d.0", edition) }

// live installs, upgrades and uninstalls the releases of one turn, and adds the costs to the form.
func (s *site) live(form *apiForm, turn int) error {
	n, first := s.apiReleases, 2*turn
	step := func(total *cost, left, edition int, work func() error) error {
		// Events follow the status, so the count waits for them.
		spent, err := s.measure(n, s.usage.cpu, func() error {
			if err := work(); err != nil {
				return err
			}
			return s.awaitQuiet()
		})
		*total = total.plus(spent)
		return cmp.Or(err, s.verify(left, edition))
	}
	release := func(edition int, create []string) func() error {
		return func() error {
			revision, err := form.publish(edition)
			if err := errors.Join(err, s.inParallel(len(create), writers, func(i int) error { return form.create(create[i]) })); err != nil {
				return err
			}
			return s.statuses.await(s.ctx, n, revision)
		}
	}
	names := make([]string, n)
	for i := range names {
		names[i] = releaseName(turn*n + i)
	}
	if err := step(&form.install, n, first, release(first, names)); err != nil {
		return err
	}
	if err := step(&form.upgrade, n, first+1, release(first+1, nil)); err != nil {
		return err
	}
	return step(&form.uninstall, 0, 0, func() error {
		if err := form.deleteAll(); err != nil {
			return err
		}
		return s.statuses.await(s.ctx, (turn+1)*n, deleted)
	})
}
