package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/helmoperator/helm-operator/test/browser"
	"github.com/helmoperator/helm-operator/test/rig"
)

var (
	// racedBinary has the race detector, if the tests have it or -race-operator asks for it.
	racedBinary string
	// plainBinary lacks the race detector, which multiplies memory use and the
	// time that a command takes to start.
	plainBinary string
	// sharedOperator watches all of sharedCluster. Its ticker and its git poll
	// never fire, so whatever it does, it does on an event.
	sharedCluster  *rig.Cluster
	sharedOperator *rig.Operator
	// privateCluster is for the tests that run operators of their own, each
	// confined to the test's namespace.
	privateCluster *rig.Cluster

	// chromium starts the one browser at its first call.
	chromium     func() (*browser.Browser, error)
	stopChromium = func() {}
)

var quietFlags = []string{"--charts-sync-interval=1h", "--git-poll-interval=1h", "--retry-backoff=300ms"}

// racedGC spares processor time in an operator whose memory the race detector has made meaningless anyway.
const racedGC = "GOGC=400"

var raceOperator = flag.Bool("race-operator", false, "build the operator with the race detector, even if the tests lack it")

func TestMain(m *testing.M) {
	flag.Parse()
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	// etcd, the API servers and the commands inherit this, and trade memory for processor time. The
	// operator has an environment of its own.
	if err := os.Setenv("GOGC", "400"); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	dir, err := os.MkdirTemp("", "helm-operator-e2e-")
	if err != nil {
		cancel()
		return err
	}
	defer os.RemoveAll(dir)

	var (
		starting sync.WaitGroup
		failures [3]error
	)
	starting.Go(func() { failures[0] = buildOperators(dir) })
	starting.Go(func() { sharedCluster, failures[1] = startCluster(ctx, filepath.Join(dir, "shared")) })
	starting.Go(func() { privateCluster, failures[2] = startCluster(ctx, filepath.Join(dir, "private")) })
	starting.Wait()
	defer sharedCluster.Stop()
	defer privateCluster.Stop()
	defer cancel()
	if err := errors.Join(failures[:]...); err != nil {
		return err
	}
	admission, err := installWebhook(sharedCluster)
	if err != nil {
		return err
	}
	sharedOperator = &rig.Operator{
		Binary: racedBinary, Kubeconfig: sharedCluster.Kubeconfig, Dir: filepath.Join(dir, "operator"), Env: []string{racedGC},
		Args: append([]string{"--apis=flux-v1,flux-v2", "--exclusive-chart=*/exclusive", "--log-release-diffs", admission}, quietFlags...),
	}
	if err := sharedOperator.Start(ctx); err != nil {
		return err
	}
	if err := awaitWebhook(ctx, sharedCluster); err != nil {
		return err
	}
	chromium = sync.OnceValues(func() (*browser.Browser, error) {
		started, err := browser.Start(filepath.Join(dir, "chromium"))
		if err == nil {
			stopChromium = started.Stop
		}
		return started, err
	})
	defer func() { stopChromium() }()
	if m.Run() != 0 {
		err = errors.New("tests failed")
	}
	return errors.Join(err, stopCleanly(sharedOperator))
}

func buildOperators(dir string) (err error) {
	plainBinary, err = rig.BuildPlainOperator(filepath.Join(dir, "plain"))
	racedBinary = plainBinary
	if err == nil && (*raceOperator || rig.HasRaceDetector()) {
		racedBinary, err = rig.BuildPlainOperator(dir, "-race")
	}
	return err
}

func startCluster(ctx context.Context, dir string) (*rig.Cluster, error) {
	cluster, err := rig.StartCluster(ctx, dir)
	if err != nil {
		return nil, err
	}
	return cluster, errors.Join(cluster.InstallCRD(ctx), addFlux(ctx, cluster), cluster.StartKubelet(ctx))
}

// stopCleanly also fails on anything that the operator's own race detector saw.
func stopCleanly(operator *rig.Operator) error {
	code := operator.Terminate()
	logs := operator.AllLogs()
	for _, alarm := range []string{"DATA RACE", "panic"} {
		if at := strings.Index(logs, alarm); at >= 0 {
			return fmt.Errorf("the operator logged:\n%s", logs[at:min(len(logs), at+6000)])
		}
	}
	if code != 0 {
		return fmt.Errorf("the operator exited with %d on SIGTERM", code)
	}
	return nil
}
