package monitoring

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/helmoperator/helm-operator/test/rig"
)

// Prometheus is a real one, on loopback.
type Prometheus struct {
	*rig.Process
	url string
}

// StartPrometheus loads the chart's rules, and scrapes the operators of each job
// with the labels that a ServiceMonitor would give them.
func StartPrometheus(ctx context.Context, dir, namespace string, jobs map[string][]*rig.Operator) (*Prometheus, error) {
	program, err := rig.Program("prometheus")
	if err != nil {
		return nil, err
	}
	address, err := rig.FreeAddress()
	if err != nil {
		return nil, err
	}
	// The interval is also the timeout, so a shorter one would fail on a busy machine.
	config := fmt.Sprintf("global: {scrape_interval: 1s}\nrule_files: [%q]\nscrape_configs:\n", RulesFile)
	for job, operators := range jobs {
		config += fmt.Sprintf("- job_name: %s\n  static_configs:\n", job)
		for _, operator := range operators {
			config += fmt.Sprintf("  - {targets: [%q], labels: {namespace: %q}}\n", strings.TrimPrefix(operator.URL, "http://"), namespace)
		}
	}
	if err := (rig.Files{"prometheus.yaml": config}).Write(dir); err != nil {
		return nil, err
	}
	command := exec.Command(program, "--web.listen-address="+address,
		"--config.file="+filepath.Join(dir, "prometheus.yaml"), "--storage.tsdb.path="+filepath.Join(dir, "data"))
	process, err := rig.StartProcess(command, filepath.Join(dir, "prometheus.log"))
	if err != nil {
		return nil, err
	}
	p := &Prometheus{process, "http://" + address}
	if err := p.Await(ctx, func() error { _, err := p.Query("1 + vector(1)"); return err }); err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

// Sample is one series' present value.
type Sample struct {
	Labels map[string]string
	Value  float64
}

// Query evaluates an expression now.
func (p *Prometheus) Query(expr string) (samples []Sample, err error) {
	response, err := http.PostForm(p.url+"/api/v1/query", url.Values{"query": {expr}})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct {
			Result []struct {
				Metric map[string]string
				Value  [2]any
			}
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, fmt.Errorf("%s: %s: %w", expr, response.Status, err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s: %s", expr, response.Status, answer.Error)
	}
	for _, result := range answer.Data.Result {
		value, err := strconv.ParseFloat(fmt.Sprint(result.Value[1]), 64)
		if err != nil {
			return nil, err
		}
		samples = append(samples, Sample{result.Metric, value})
	}
	return samples, nil
}
