package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	bindings "github.com/helmoperator/helm-operator/internal/ownership/crds"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

const (
	releases    = 100
	crdsEach    = 10
	withoutFlag = "-ldflags=-X github.com/helmoperator/helm-operator/internal/bindings.disabled=yes"
)

func main() {
	rounds := flag.Int("rounds", 2, "how often to measure each build")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := compare(ctx, *rounds)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "FAILED:", err)
		os.Exit(1)
	}
}

func compare(ctx context.Context, rounds int) error {
	totals := map[bool]time.Duration{}
	// Without, with, with, without: a drift in the machine's speed hits both alike.
	for run := range 2 * rounds {
		bound := run%4 == 1 || run%4 == 2
		took, size, err := measure(ctx, bound)
		if err != nil {
			return err
		}
		totals[bound] += took
		fmt.Printf("bindings %-5t  %5.1f s  annotation %d bytes\n", bound, took.Seconds(), size)
	}
	fmt.Printf("%d CRDs in %d releases: bindings change the time by %+.1f%%\n",
		releases*crdsEach, releases, 100*(totals[true].Seconds()/totals[false].Seconds()-1))
	return nil
}

// measure uses a control plane of its own, and returns the annotation's size too.
func measure(ctx context.Context, bound bool) (took time.Duration, size int, err error) {
	dir, err := os.MkdirTemp("", "helm-operator-crdbench-")
	if err != nil {
		return 0, 0, err
	}
	defer os.RemoveAll(dir)
	var flags []string
	if !bound {
		flags = []string{withoutFlag}
	}
	binary, buildErr := rig.BuildPlainOperator(dir, flags...)
	cluster, clusterErr := rig.StartCluster(ctx, filepath.Join(dir, "cluster"))
	defer cluster.Stop()
	git, gitErr := rig.NewGitServer(filepath.Join(dir, "git"))
	if err := errors.Join(buildErr, clusterErr, gitErr); err != nil {
		return 0, 0, err
	}
	git.Start()
	defer git.Stop()
	if err := prepare(ctx, cluster, git); err != nil {
		return 0, 0, err
	}

	started := time.Now()
	operator := &rig.Operator{Binary: binary, Kubeconfig: cluster.Kubeconfig, Dir: filepath.Join(dir, "operator")}
	if err := operator.Start(ctx); err != nil {
		return 0, 0, err
	}
	defer operator.Kill()
	if err := awaitReady(ctx, cluster); err != nil {
		return 0, 0, err
	}
	took = time.Since(started)
	size, err = checkRecord(ctx, cluster, bound)
	return took, size, err
}

func prepare(ctx context.Context, cluster *rig.Cluster, git *rig.GitServer) error {
	repo, err := git.NewRepo("charts")
	if err := errors.Join(err, cluster.InstallCRD(ctx)); err != nil {
		return err
	}
	files := rig.Files{}
	for i := range releases {
		name := fmt.Sprint("release-", i)
		files[name+"/Chart.yaml"] = "{apiVersion: v2, name: chart, version: 1.0.0}"
		for j := range crdsEach {
			_, files[fmt.Sprintf("%s/crds/%d.yaml", name, j)] = rig.CRD(name+".example.com", fmt.Sprint("Widget", j))
		}
		hr := &v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.HelmReleaseSpec{Chart: v1.ChartSource{Git: repo.URL, Path: name}}}
		if _, err := cluster.HelmReleases("default").Create(ctx, hr, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	_, err = repo.Commit(files)
	return err
}

// awaitReady goes release by release, so that its patience is for each.
func awaitReady(ctx context.Context, cluster *rig.Cluster) error {
	for i := range releases {
		if err := rig.Until(ctx, func() error {
			hr, err := cluster.HelmReleases("default").Get(ctx, fmt.Sprint("release-", i), metav1.GetOptions{})
			if err == nil && (hr.Status.Phase != v1.PhaseSucceeded || len(hr.Status.BoundResources) != crdsEach) {
				return fmt.Errorf("%s: %+v", hr.Name, hr.Status)
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// checkRecord makes sure that each build did what it is measured for.
func checkRecord(ctx context.Context, cluster *rig.Cluster, bound bool) (size int, err error) {
	lease, err := cluster.Core.CoordinationV1().Leases("default").Get(ctx, bindings.LeaseName, metav1.GetOptions{})
	if !bound && apierrors.IsNotFound(err) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	record := lease.Annotations[bindings.Annotation]
	if entries := strings.Count(record, `"owner"`); !bound || entries != releases*crdsEach {
		return 0, fmt.Errorf("the annotation has %d entries", entries)
	}
	return len(record), nil
}
