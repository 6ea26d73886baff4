package main

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

//go:embed all:chart
var embedded embed.FS

const (
	namespace = "default"
	chartPath = "charts/web"
	values    = `{"replicaCount": 0, "serviceAccount": {"enabled": true}, "ingress": {"enabled": true, "className": "web"}}`
	// writers is how many releases the floor, and the feeder of HelmReleases, handle at once.
	writers = 8
)

// chart is the benchmark's chart. Each edition changes the pods of its Deployment.
func chart(edition int) rig.Files {
	files := rig.FilesIn(embedded, "chart")
	files["values.yaml"] = strings.Replace(files["values.yaml"], `tag: ""`, fmt.Sprintf("tag: edition-%d", edition), 1)
	return files
}

func releaseName(i int) string { return fmt.Sprint("web-", i) }

// site is a fresh control plane and git server, for one contestant.
type site struct {
	*bench
	// siteCtx ends before the control plane does.
	siteCtx context.Context
	dir     string
	cluster *rig.Cluster
	account *rig.Account
	// form is how most scenarios write their HelmReleases. sources is nil unless the site has Flux 2.
	form     *form
	sources  *rig.SourceController
	git      *rig.GitServer
	repo     *rig.Repo
	operator *rig.Operator
	usage    *usage
	statuses *statuses
}

// onSite runs fn on a site of its own.
func (b *bench) onSite(fn func(*site) error) (err error) {
	s := &site{bench: b}
	s.dir, err = os.MkdirTemp("", "helm-operator-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(s.dir)
	s.cluster, err = rig.StartCluster(b.ctx, filepath.Join(s.dir, "cluster"), rig.AsInProduction...)
	if err != nil {
		return err
	}
	defer s.cluster.Stop()
	ctx, cancel := context.WithCancel(b.ctx)
	defer cancel()
	s.siteCtx = ctx
	s.git, err = rig.NewGitServer(filepath.Join(s.dir, "git"))
	if err != nil {
		return err
	}
	s.git.Start()
	defer s.git.Stop()
	var accountErr, repoErr error
	s.account, accountErr = s.cluster.NewAccount(b.ctx, "contestant")
	s.repo, repoErr = s.git.NewRepo("charts")
	if err := errors.Join(accountErr, repoErr); err != nil {
		return err
	}
	if b.isFluxV2 {
		s.form, err = s.chartRefForm(), s.addFluxV2()
	} else {
		s.form, err = s.fluxV1Form(), s.cluster.InstallCRD(s.ctx)
	}
	if err := cmp.Or(err, s.awaitPromptCreates()); err != nil {
		return err
	}
	defer s.stopOperator()
	return fn(s)
}

func (s *site) addFluxV2() (err error) {
	if err := s.cluster.InstallFluxCRDs(s.ctx); err != nil {
		return err
	}
	s.sources, err = s.cluster.StartSourceController(s.siteCtx)
	return err
}

// awaitPromptCreates waits out the five seconds in which the API server delays each
// create of a new kind.
func (s *site) awaitPromptCreates() error {
	return rig.Until(s.ctx, func() error {
		started := time.Now()
		err := s.form.creation(s.cluster.Clients, "probe", web).Param("dryRun", metav1.DryRunAll).Do(s.ctx).Error()
		if err == nil && time.Since(started) > time.Second {
			return errors.New("creates are still delayed")
		}
		return err
	})
}

func helmRelease(name, url, path string) *v1.HelmRelease {
	return &v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.HelmReleaseSpec{
		ReleaseName: name, Chart: v1.ChartSource{Git: url, Path: path}, Values: &apiextensionsv1.JSON{Raw: []byte(values)},
	}}
}

// inParallel calls fn for 0 to n-1, so many at a time.
func (s *site) inParallel(n, atOnce int, fn func(i int) error) error {
	var done atomic.Int64
	defer progress(n, func() int { return int(done.Load()) })()
	group, ctx := errgroup.WithContext(s.ctx)
	group.SetLimit(atOnce)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error {
			defer done.Add(1)
			return fn(i)
		})
	}
	return cmp.Or(group.Wait(), s.ctx.Err())
}

// requests are counted by the API server.
type requests struct{ reads, writes float64 }

func (s *site) requests() (r requests, err error) {
	r.reads, r.writes, err = s.account.Requests(s.ctx)
	return r, err
}

// measure runs work on n releases. cpu reads the contestant's processor time.
func (s *site) measure(n int, cpu func() (time.Duration, error), work func() error) (cost, error) {
	before, err := s.meter(cpu)
	if err != nil {
		return cost{}, err
	}
	started := time.Now()
	if err := work(); err != nil {
		return cost{}, err
	}
	wall := time.Since(started)
	after, err := s.meter(cpu)
	return cost{
		releases: n, wall: wall, cpu: after.cpu - before.cpu, server: after.server - before.server,
		requests: requests{after.reads - before.reads, after.writes - before.writes},
	}, err
}

// meter reads the running totals.
func (s *site) meter(cpu func() (time.Duration, error)) (totals cost, err error) {
	var failures [3]error
	totals.cpu, failures[0] = cpu()
	totals.server, failures[1] = s.cluster.CPU()
	totals.requests, failures[2] = s.requests()
	return totals, errors.Join(failures[:]...)
}

// verify checks that the cluster holds n releases' objects at an edition, and a
// deployed record of each.
func (s *site) verify(n, edition int) error {
	deployments, err := s.cluster.Core.AppsV1().Deployments(namespace).List(s.ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	found := map[string]int{"Deployments of the edition": 0}
	for _, deployment := range deployments.Items {
		if strings.HasSuffix(deployment.Spec.Template.Spec.Containers[0].Image, fmt.Sprint(":edition-", edition)) {
			found["Deployments of the edition"]++
		}
	}
	for resource, selector := range map[schema.GroupVersionResource]string{
		{Version: "v1", Resource: "services"}:                              "!component",
		{Version: "v1", Resource: "serviceaccounts"}:                       "",
		{Group: "networking.k8s.io", Version: "v1", Resource: "ingresses"}: "",
		cluster.Secrets: "owner=helm,status=deployed",
	} {
		found[resource.Resource], err = s.count(resource, selector)
		if err != nil {
			return err
		}
	}
	for what, count := range found {
		if count != n {
			return fmt.Errorf("the cluster has %d %s, and should have %d", count, what, n)
		}
	}
	return nil
}

func (s *site) count(resource schema.GroupVersionResource, selector string) (int, error) {
	list, err := s.cluster.Metadata.Resource(resource).Namespace(namespace).List(s.ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return 0, err
	}
	return len(list.Items), nil
}
