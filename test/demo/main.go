package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/helmoperator/helm-operator/test/rig"
)

// stage is the running set-up.
type stage struct {
	ctx      context.Context
	cluster  *rig.Cluster
	git      *rig.GitServer
	repo     *rig.Repo
	operator *rig.Operator
}

func main() {
	dev := flag.Bool("dev", false, "leave the set-up running instead of giving the tour")
	flag.Parse()
	if err := run(*dev); err != nil {
		fmt.Fprintln(os.Stderr, "FAILED:", err)
		os.Exit(1)
	}
}

func run(dev bool) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "helm-operator-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	s := &stage{ctx: ctx}
	defer s.strike()
	// The stand-in kubelet has to end before its API server does, or it complains.
	defer stop()
	if err := s.setUp(dir, dev); err != nil {
		return err
	}
	if dev {
		return s.idle(dir)
	}
	if err := s.tour(); err != nil {
		return fmt.Errorf("%w\n\nThe operator's log:\n%s", err, s.operator.Log())
	}
	return nil
}

func (s *stage) setUp(dir string, dev bool) (err error) {
	fmt.Println("Building the operator, and starting etcd, kube-apiserver and a git server on loopback...")
	binary, err := rig.BuildOperator(dir)
	if err != nil {
		return err
	}
	s.cluster, err = rig.StartCluster(s.ctx, filepath.Join(dir, "cluster"))
	if err != nil {
		return err
	}
	if err := errors.Join(s.cluster.InstallCRD(s.ctx), s.cluster.StartKubelet(s.ctx)); err != nil {
		return err
	}
	s.git, err = rig.NewGitServer(filepath.Join(dir, "git"))
	if err != nil {
		return err
	}
	s.git.Start()
	s.repo, _, err = s.newRepo("charts", rig.SampleChart())
	if err != nil {
		return err
	}
	s.operator = &rig.Operator{
		Binary: binary, Kubeconfig: s.cluster.Kubeconfig, Dir: filepath.Join(dir, "operator"),
		Args: []string{"--git-poll-interval=2s"},
	}
	if !dev {
		s.operator.Args = append(s.operator.Args, "--exclusive-chart=*/hello")
		return s.operator.Start(s.ctx)
	}
	s.operator.Args = append(s.operator.Args, "--protect-data", "--apis=flux-v1,flux-v2", directSources)
	if err := s.cluster.InstallFluxCRDs(s.ctx); err != nil {
		return err
	}
	return s.operator.Start(s.ctx)
}

func (s *stage) newRepo(name string, chart rig.Files) (repo *rig.Repo, commit string, err error) {
	repo, err = s.git.NewRepo(name)
	if err == nil {
		commit, err = repo.Commit(chart.Under("charts/hello"))
	}
	return repo, commit, err
}

func (s *stage) strike() {
	if s.operator != nil && s.operator.Process != nil {
		s.operator.Terminate()
	}
	if s.git != nil {
		s.git.Stop()
	}
	if s.cluster != nil {
		s.cluster.Stop()
	}
}

func (s *stage) idle(dir string) error {
	if err := (rig.Files{"hello.yaml": manifest("hello", s.repo.URL)}).Write(dir); err != nil {
		return err
	}
	if err := s.fillFleet(); err != nil {
		return err
	}
	page, err := s.cluster.StartPage(s.ctx, s.operator.Binary, filepath.Join(dir, "page.log"), "--protect-data", directSources)
	if err != nil {
		return err
	}
	defer page.Terminate()
	fmt.Printf(`
Running. The web page is at this link, which works once:

  %s

In another terminal:

  export KUBECONFIG=%s
  export PATH=%s:$PATH
  kubectl apply -f %s
  kubectl wait --for=condition=Ready helmreleases.helm.fluxcd.io/hello
  helm list
  helm-operator why hello
  helm-operator ui --protect-data --flux-sources=direct   # for another link

To change the chart, edit it and commit in %s
The operator serves %s/metrics and logs to %s
Ctrl-C stops everything and deletes these files.
`, page.Link(), s.cluster.Kubeconfig, dir+":"+filepath.Join(rig.Root(), ".cache", "bin"), filepath.Join(dir, "hello.yaml"),
		s.repo.Dir, s.operator.URL, filepath.Join(s.operator.Dir, "operator.log"))
	<-s.ctx.Done()
	return nil
}
