package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/oidcprovider"
	"github.com/helmoperator/helm-operator/test/rig"
)

// openPages is how many users have the web page open, each with watches of their own.
const openPages = 20

// page measures the web page that the operator serves over 2,000 releases.
func (b *bench) page() error {
	return b.onSite(func(s *site) error {
		provider, err := oidcprovider.Start()
		if err != nil {
			return err
		}
		defer provider.Server.Close()
		address, addressErr := rig.FreeAddress()
		flags, flagsErr := provider.Flags(s.dir, address)
		counted, countErr := s.cluster.NewAccount(s.ctx, "readers")
		commit, commitErr := s.repo.Commit(chart(0).Under(chartPath))
		if err := cmp.Or(addressErr, flagsErr, countErr, commitErr, s.startOperator(flags...)); err != nil {
			return err
		}
		if err := s.feed(huge, func(i int) *v1.HelmRelease { return helmRelease(releaseName(i), s.repo.URL, chartPath) }, commit); err != nil {
			return err
		}
		return s.measurePage(provider, "http://"+address, counted)
	})
}

func (s *site) measurePage(provider *oidcprovider.Provider, page string, readers *rig.Account) error {
	before, err := s.usage.peakMemory()
	if err := cmp.Or(err, s.awaitQuiet()); err != nil {
		return err
	}
	var client *http.Client
	for i := range openPages {
		started := time.Now()
		client, err = provider.Client(page, fmt.Sprintf("reader-%d@example.com", i), "readers")
		if err != nil {
			return err
		}
		if i == 0 {
			fmt.Printf("The page: a sign-in, the first listing and the fleet take %d ms\n", time.Since(started).Milliseconds())
		}
		stream, err := client.Get(page + "/changes")
		if err != nil {
			return err
		}
		defer stream.Body.Close()
	}
	for _, each := range []struct {
		what, query string
		rows        int
	}{{"its first 200 rows", "", 200}, {"all rows", "?all", huge}} {
		median, err := timeFleet(client, page+"/"+each.query, each.rows)
		if err != nil {
			return err
		}
		s.judge("Page: fleet of 2,000 with "+each.what+", median ms", median.Seconds()*1000, 300)
	}

	const window = 90 * time.Second // This is longer than the time limit on a request, which must not end a watch.
	total := func() (float64, error) {
		reads, writes, readersErr := readers.Requests(s.ctx)
		own, ownErr := s.requests()
		// Each user has asked for their rights, which counts as a write.
		if writes < openPages {
			readersErr = cmp.Or(readersErr, errors.New("the users' requests are not counted"))
		}
		return reads + writes + own.reads + own.writes, errors.Join(readersErr, ownErr)
	}
	first, firstErr := total()
	time.Sleep(window)
	last, lastErr := total()
	after, memoryErr := s.usage.peakMemory()
	s.judge("Page: API requests in 90 s with 20 users' pages open", last-first, 0)
	fmt.Printf("The page: the peak is %d MiB before 20 users sign in, and %d MiB after\n", before>>20, after>>20)
	return errors.Join(firstErr, lastErr, memoryErr)
}

// timeFleet returns the median time from the request to the last byte.
func timeFleet(client *http.Client, address string, rows int) (time.Duration, error) {
	var times []time.Duration
	for range samples {
		started := time.Now()
		response, err := client.Get(address)
		if err != nil {
			return 0, err
		}
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		times = append(times, time.Since(started))
		if found := bytes.Count(body, []byte(`<tr id="hr-`)); err != nil || found != rows {
			return 0, cmp.Or(err, fmt.Errorf("%s has %d rows, and should have %d", address, found, rows))
		}
	}
	slices.Sort(times)
	return times[samples/2], nil
}
