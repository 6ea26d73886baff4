package main

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/test/rig"
)

// largeChart is the benchmark's chart with a subchart of so many MiB of text, which
// compresses to about a fifth, as the CRDs of public charts do. No two are alike.
func largeChart(mebibytes, edition int) rig.Files {
	files := chart(edition).With(rig.Files{"charts/bulk/Chart.yaml": "{apiVersion: v2, name: bulk, version: 1.0.0}"})
	for i := range 2 * mebibytes {
		var text strings.Builder
		for text.Len() < 512<<10-100 {
			fmt.Fprintf(&text, "  description: what the field %s of this resource means, and when to set it\n", rand.Text()[:20])
		}
		files[fmt.Sprintf("charts/bulk/files/%d.yaml", i)] = text.String()
	}
	return files
}

// installLargeCharts gives each of n releases a chart of its own.
func (s *site) installLargeCharts(n, mebibytes int) (cost, error) {
	each := charts{}
	sourceOf := func(i int) types.NamespacedName {
		return types.NamespacedName{Namespace: namespace, Name: releaseName(i)}
	}
	for i := range n {
		each[sourceOf(i)] = largeChart(mebibytes, 0)
	}
	// Otherwise the git server would spend minutes in search of deltas.
	if _, err := s.repo.Git("config", "pack.window", "0"); err != nil {
		return cost{}, err
	}
	measured, err := s.installCharts(fmt.Sprintf("%d charts of %d MiB", n, mebibytes), n, each, sourceOf)
	return measured, cmp.Or(err, s.verify(n, 0))
}

func (b *bench) heavyCharts() error {
	return b.onSite(func(s *site) error {
		measured, err := s.installLargeCharts(8, 30)
		b.judge("Eight charts of 30 MiB: peak MiB", measured.peakMiB(), 512)
		return err
	})
}

func (b *bench) idleCharts() error {
	return b.onSite(func(s *site) error {
		if _, err := s.installLargeCharts(100, 4); err != nil {
			return err
		}
		// By then the rendering children have ended.
		time.Sleep(70 * time.Second)
		resident, err := s.usage.residentMemory()
		b.judge("100 charts of 4 MiB: MiB at rest", float64(resident)/(1<<20), 200)
		return err
	})
}

// deepHistory releases a chart from a repository of two million objects.
func (b *bench) deepHistory() error {
	return b.onSite(func(s *site) error {
		if err := s.importObjects(2_000_000); err != nil {
			return err
		}
		whole, err := s.repo.Git("rev-list", "--objects", "--all", "--disk-usage", "--use-bitmap-index")
		var wholeBytes float64
		if _, scanErr := fmt.Sscan(whole, &wholeBytes); err != nil || scanErr != nil {
			return errors.Join(err, scanErr)
		}
		var sent atomic.Int64
		s.git.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
			git.ServeHTTP(countingWriter{w, &sent}, r)
		})
		_, upgrade, err := s.cycle("A history of two million objects", 1)
		b.judge("Two million objects: peak MiB", upgrade.peakMiB(), 256)
		b.judge("Two million objects: bytes fetched / the whole history", float64(sent.Load())/wholeBytes, 0.1)
		return err
	})
}

type countingWriter struct {
	http.ResponseWriter
	sent *atomic.Int64
}

func (w countingWriter) Write(content []byte) (int, error) {
	w.sent.Add(int64(len(content)))
	return w.ResponseWriter.Write(content)
}

// importObjects fills the repository with 20,000 small files, and with commits that each change fifty of one folder.
func (s *site) importObjects(objects int) error {
	const folders, filesEach = 400, 50
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		stream := bufio.NewWriter(writer)
		for commit := range objects / filesEach {
			fmt.Fprintf(stream, "commit refs/heads/master\ncommitter rig <rig@example.com> %d +0000\ndata 0\n", 1_700_000_000+commit)
			for file := range filesEach {
				folder := commit % folders
				fmt.Fprintf(stream, "M 644 inline src/%d/%d/%d.txt\ndata 26\n%s\n", folder/20, folder%20, file, rand.Text())
			}
		}
		writer.CloseWithError(stream.Flush())
	}()
	command := exec.CommandContext(s.ctx, "git", "--git-dir", s.repo.GitDir, "fast-import", "--quiet")
	// Each object has git allocate and free a compressor, and glibc would return that to the system every time.
	command.Stdin, command.Stderr, command.Env = reader, os.Stderr, append(os.Environ(), "MALLOC_TRIM_THRESHOLD_=100000000")
	if err := command.Run(); err != nil {
		return err
	}
	_, err := s.repo.Git("reset", "--hard")
	return err
}
