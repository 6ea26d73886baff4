package main

import (
	"fmt"
	"strings"

	"github.com/helmoperator/helm-operator/test/rig"
)

// stagedChart is the folder of the chart that both stages follow.
const stagedChart = "charts/shop"

func stagedManifests(url string) string {
	return fmt.Sprintf(`apiVersion: helm.fluxcd.io/v1
kind: HelmRelease
metadata: {name: canary, labels: {app: shop, stage: canary}}
spec:
  releaseName: canary
  chart: {git: %[1]q, path: %[2]s}
  timeout: 3
---
apiVersion: helm.fluxcd.io/v1
kind: HelmRelease
metadata: {name: production, labels: {app: shop, stage: production}}
spec:
  releaseName: production
  chart: {git: %[1]q, path: %[2]s}
  dependsOn: [{selector: {matchLabels: {stage: canary}}, soak: 2s}]
`, url, stagedChart)
}

const (
	goodImage, badImage, mendedImage = "registry.example.com/hello:1", "registry.example.com/hello:" + rig.ImageMissing, "registry.example.com/hello:2"

	imagePath   = "{.spec.template.spec.containers[0].image}"
	readyReason = `{.status.conditions[?(@.type=="Ready")].reason}`
)

// commitImage commits the chart of the stages, with an image.
func (s *stage) commitImage(image string) func() error {
	return func() error {
		chart := rig.SampleChart()
		chart["values.yaml"] = strings.Replace(chart["values.yaml"], goodImage, image, 1)
		commit, err := s.repo.Commit(chart.Under(stagedChart))
		fmt.Printf("Committed %.7s, with the image %s.\n", commit, image)
		return err
	}
}

func (s *stage) stopRollout() error {
	fmt.Print(indent(stagedManifests(s.repo.URL)))
	return inOrder(
		s.commitImage(goodImage),
		s.kubectl(stagedManifests(s.repo.URL), "apply", "-f", "-"),
		s.expect("production", "Succeeded", "helmrelease/production", readyReason),
		s.commitImage(badImage),
		s.expect("the canary's health", "Unhealthy", "helmrelease/canary", `{.status.conditions[?(@.type=="Healthy")].reason}`),
		s.expect("production", "waiting for HelmRelease default/canary, which is not healthy", "helmrelease/production", `{.status.conditions[?(@.type=="Ready")].message}`),
		s.command("", 1, "stopped at stage 1 of 2", "rollout", "status", "-l", "app=shop"),
		s.expect("production's image, still", goodImage, "deployment/production", imagePath))
}

func (s *stage) rollBack() error {
	return inOrder(
		s.command("", 0, "ManualRollback", "rollback", "canary", "--wait"),
		s.expect("the canary's image", goodImage, "deployment/canary", imagePath),
		s.commitImage(mendedImage),
		s.command("", 0, "Succeeded", "rollback", "canary", "--clear", "--wait"),
		s.expect("production's image", mendedImage, "deployment/production", imagePath),
		s.command("", 0, "manual rollback to 1", "history", "canary"),
		s.kubectl("", "delete", "--timeout=2m", "helmrelease/production", "helmrelease/canary"))
}
