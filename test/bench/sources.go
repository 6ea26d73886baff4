package main

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

func (b *bench) manyRepositories() error {
	return b.onSite(func(s *site) error {
		repos, commits := make([]*rig.Repo, small), make([]string, small)
		commitAll := func(edition int) error {
			return s.inParallel(small, writers, func(i int) (err error) {
				if repos[i] == nil {
					repos[i], err = s.git.NewRepo(releaseName(i))
					if err != nil {
						return err
					}
				}
				commits[i], err = repos[i].Commit(chart(edition).With(rig.Files{"README.md": releaseName(i)}).Under(chartPath))
				return err
			})
		}
		if err := cmp.Or(commitAll(0), s.startOperator()); err != nil {
			return err
		}
		if _, err := s.measureOperator("200 repositories: install", small, func() error {
			return s.feed(small, func(i int) *v1.HelmRelease { return helmRelease(releaseName(i), repos[i].URL, chartPath) }, commits...)
		}); err != nil {
			return err
		}
		if err := commitAll(1); err != nil {
			return err
		}
		_, err := s.measureOperator("200 repositories: upgrade", small, func() error { return s.release(small, commits...) })
		return cmp.Or(err, s.verify(small, 1))
	})
}

// manyCharts has one repository in which each release has a chart of its own.
func (b *bench) manyCharts() error {
	return b.onSite(func(s *site) error {
		files, folder := rig.Files{}, func(i int) string { return "charts/" + releaseName(i) }
		for i := range large {
			maps.Copy(files, chart(0).With(rig.Files{"README.md": releaseName(i)}).Under(folder(i)))
		}
		commit, err := s.repo.Commit(files)
		if err := cmp.Or(err, s.startOperator()); err != nil {
			return err
		}
		if _, err := s.measureOperator("1,000 charts in one repository: install", large, func() error {
			return s.feed(large, func(i int) *v1.HelmRelease { return helmRelease(releaseName(i), s.repo.URL, folder(i)) }, commit)
		}); err != nil {
			return err
		}
		if err := s.verify(large, 0); err != nil {
			return err
		}
		return s.timeChanges("One change among 1,000 charts", folder(0), 1)
	})
}

func (b *bench) monorepo() error {
	return b.onSite(func(s *site) error {
		if err := s.importHistory(20000, 5000); err != nil {
			return err
		}
		_, _, err := s.cycle("20,000 files, 5,000 commits", 1)
		return err
	})
}

// importHistory fills the repository with files of 1 KiB. Each commit after the
// first changes three.
func (s *site) importHistory(files, commits int) error {
	var stream bytes.Buffer
	for commit := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/master\ncommitter rig <rig@example.com> %d +0000\ndata 6\nchange\n", 1_700_000_000+commit)
		changed := 3
		if commit == 0 {
			changed = files
		}
		for i := range changed {
			file, content := (commit*7919+i)%files, strings.Repeat(rand.Text()+" lorem ipsum\n", 26)
			fmt.Fprintf(&stream, "M 644 inline src/%d/%d/%d.txt\ndata %d\n%s\n", file/1000, file/50%20, file, len(content), content)
		}
	}
	command := exec.CommandContext(s.ctx, "git", "--git-dir", s.repo.GitDir, "fast-import", "--quiet")
	command.Stdin, command.Stderr = &stream, os.Stderr
	if err := command.Run(); err != nil {
		return err
	}
	_, err := s.repo.Git("reset", "--hard")
	return err
}

// umbrella measures two sizes, to show how the cost grows with the objects.
func (b *bench) umbrella() error {
	const releases, objectsEach = 10, 4
	costs := map[int]cost{}
	for _, subcharts := range []int{25, 100} {
		if err := b.onSite(func(s *site) (err error) {
			what := fmt.Sprintf("An umbrella of %d objects", subcharts*objectsEach)
			if _, err := s.installChart(what, releases, umbrellaChart(subcharts, 0)); err != nil {
				return err
			}
			costs[subcharts], err = s.upgradeChart(what, releases, 1, umbrellaChart(subcharts, 1))
			if err != nil {
				return err
			}
			if count, err := s.count(schema.GroupVersionResource{Version: "v1", Resource: "serviceaccounts"}, ""); count != releases*subcharts {
				return errors.Join(err, fmt.Errorf("%d subcharts were installed", count))
			}
			return nil
		}); err != nil {
			return err
		}
	}
	b.judgeCPU("CPU per upgrade, 400 objects / 100 objects", costs[100], costs[25], 4*1.2)
	return nil
}

func umbrellaChart(subcharts, edition int) rig.Files {
	files := rig.Files{"Chart.yaml": "{apiVersion: v2, name: umbrella, version: 1.0.0}"}
	for i := range subcharts {
		part := fmt.Sprint("part", i)
		own := strings.NewReplacer(
			"name: web\n", "name: "+part+"\n", `"web.`, `"`+part+`.`, "{{ .Release.Name }}", "{{ .Release.Name }}-"+part,
			"replicaCount: 1", "replicaCount: 0", "enabled: false", "enabled: true", `className: ""`, "className: web")
		for name, content := range chart(edition) {
			files["charts/"+part+"/"+name] = own.Replace(content)
		}
	}
	return files
}
