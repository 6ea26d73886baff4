package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmoperator/helm-operator/test/rig"
)

// These tests are about what Flux's Kustomizations do to a plan.

const ownSource = "sourceRef: {kind: GitRepository, name: flux-system}, "

func kustomization(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: shop}, spec: {%s}}\n", name, spec)
}

func (p *pullRequest) headlines(code int, args ...string) map[string]string {
	p.t.Helper()
	headlines := map[string]string{}
	for name, f := range p.forecasts(code, args...) {
		headlines[name] = headline(&f)
	}
	return headlines
}

func TestPlanFollowsAnArtifactGenerator(t *testing.T) {
	t.Parallel()
	p := newPullRequest(t, rig.Files{
		"cluster/apps.yaml":            kustomization("apps", ownSource+"path: apps/live"),
		"apps/live/kustomization.yaml": "resources: [../base]", "apps/base/kustomization.yaml": "resources: [web.yaml]", "apps/base/web.yaml": fluxV2("web", ""),
	})
	generated := func(rules string) string {
		return kustomization("apps", "sourceRef: {kind: ExternalArtifact, name: apps}, path: ./live") +
			"---\n{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: all, namespace: shop}, spec: {" +
			"sources: [{alias: repo, kind: GitRepository, name: flux-system}], artifacts: [{name: apps, copy: [" + rules + "]}]}}"
	}
	for _, rules := range []string{
		"{from: '@repo/apps/**', to: '@artifact/'}", "{from: '@repo/apps/**/*.yaml', to: '@artifact/'}",
		"{from: '@repo/apps/base', to: '@artifact/'}, {from: '@repo/apps/live/kustomization.yaml', to: '@artifact/live/'}",
	} {
		p.write(rig.Files{"cluster/apps.yaml": generated(rules)})
		p.Equal(map[string]string{"web": "no changes"}, p.headlines(0, "-k", "./cluster"), rules)
	}
	p.write(rig.Files{"apps/base/web.yaml": fluxV2("web", "values: {greeting: ahoy}")})
	p.Contains(p.plan(1, "-k", "./cluster"), "+  greeting: ahoy")
	p.write(rig.Files{"apps/base/web.yaml": fluxV2("web", "wiat: true")})
	p.Contains(p.plan(2, "-k", "./cluster"), "apps/base/web.yaml:3: error: unknown field spec.wiat")

	p.write(rig.Files{"cluster/apps.yaml": generated("{from: '@repo/apps/**', to: '@artifact/../'}")})
	p.Equal(map[string]string{"web": "may change"}, p.headlines(1, "-k", "./cluster"), "what cannot be followed is no uninstall")
}

func TestPlanUninstallsOnlyWhatFluxPrunes(t *testing.T) {
	t.Parallel()
	staying := kustomization("pruning", ownSource+"path: a, prune: true") + kustomization("keeping", ownSource+"path: b, prune: false")
	p := newPullRequest(t, rig.Files{
		"cluster/all.yaml": staying + kustomization("gone", ownSource+"path: c, prune: true") + kustomization("orphaning", ownSource+"path: d, prune: true, deletionPolicy: Orphan"),
		"a/all.yaml":       fluxV2("pruned", "") + strings.Replace(fluxV2("marked", ""), "marked", "marked, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}", 1),
		"a/more.yaml":      fluxV2("ignored", ""), "b/all.yaml": fluxV2("kept", ""), "c/all.yaml": fluxV2("along", ""), "d/all.yaml": fluxV2("orphan", ""),
	})
	p.write(rig.Files{"cluster/all.yaml": staying, "a/all.yaml": "# none", "b/all.yaml": "# none", ".sourceignore": "# for now\r\nmore.yaml\r\n"})
	const uninstall = "uninstall, 2 to delete"
	p.Equal(map[string]string{
		"pruned": uninstall, "along": uninstall, "ignored": uninstall, "marked": "no changes", "kept": "no changes", "orphan": "no changes",
	}, p.headlines(1, "-k", "./cluster"))
	p.Contains(p.plan(1, "-k", "./cluster"), "stays in the cluster, since Kustomization shop/keeping does not prune")
}

func TestPlanOfAKustomizationThatIsNotFollowed(t *testing.T) {
	t.Parallel()
	pinned := func(tag string) string {
		return kustomization("apps", "sourceRef: {kind: GitRepository, name: pinned}, path: apps") +
			fmt.Sprintf("---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: pinned, namespace: shop}, spec: {url: %q, ref: {tag: %s}}}", ownURL, tag)
	}
	p := newPullRequest(t, rig.Files{"cluster/all.yaml": pinned("v1"), "apps/web.yaml": fluxV2("web", "")})
	p.plan(0, "-k", "./cluster")
	p.write(rig.Files{"cluster/all.yaml": pinned("v2")})
	p.Contains(p.plan(1, "-k", "./cluster", "-o", "markdown"), "cannot be seen from here (1)\n  Kustomization shop/apps or its source changes")
}

func TestPlanOfVariablesFromSecrets(t *testing.T) {
	t.Parallel()
	secrets := func(domain string) string {
		return object("Secret", "sops", "  namespace: shop\nstringData: {domain: 'ENC[AES256_GCM,data:"+domain+"]', other: 'ENC[AES256_GCM,data:same]'}\nsops: {version: 3.9.0}") +
			object("Secret", "plain", "  namespace: shop\nstringData: {token: open-sesame}") +
			"---\n{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: sealed, namespace: shop}, spec: {encryptedData: {key: " + domain + "}}}"
	}
	p := newPullRequest(t, rig.Files{
		"cluster/apps.yaml":    kustomization("apps", ownSource+"path: apps, postBuild: {substituteFrom: [{kind: Secret, name: sops}, {kind: Secret, name: sealed}, {kind: Secret, name: plain}]}"),
		"cluster/secrets.yaml": secrets("first"),
		"apps/all.yaml": fluxV2("direct", "values: {greeting: '${domain}'}") + fluxV2("indirect", "valuesFrom: [{kind: ConfigMap, name: shared}]") +
			fluxV2("sealed", "values: {greeting: '${key}'}") + fluxV2("other", "values: {greeting: '${other} $${domain}'}") + valuesMap("shared", "greeting: ${domain}"),
	})
	p.write(rig.Files{"cluster/secrets.yaml": secrets("second")})
	p.Equal(map[string]string{"direct": "may change", "indirect": "may change", "sealed": "may change", "other": "no changes"}, p.headlines(1, "-k", "./cluster"))

	p.write(rig.Files{"apps/all.yaml": fluxV2("direct", "timeout: '${token}'")})
	p.NotContains(p.plan(2, "-k", "./cluster", "-o", "markdown"), "open-sesame")
}

func TestAFailureOfKustomizeQuotesNoSecret(t *testing.T) {
	t.Parallel()
	p := newPullRequest(t, rig.Files{"apps/latin1.env": "password=open-sesame\xe9", "apps/secret.yaml": object("Secret", "login", "")})
	for text, says := range map[string]string{
		"secretGenerator: [{name: a, literals: [password=open-sesame, open-sesame]}]":                 "a generator's literals must each be key=value",
		"secretGenerator: [{name: a, envs: [latin1.env]}]":                                            "[latin1.env]: a line is not in UTF-8",
		"patches: [{patch: '{kind: Secret, stringData: {a: open-sesame}}'}]":                          "a patch cannot be read",
		"patchesStrategicMerge: ['{kind: Secret, stringData: {a: open-sesame}}']":                     "a patch cannot be read",
		"patches: [{target: {kind: Secret}, patch: '- {op: test, path: /kind, value: open-sesame}'}]": "/kind",
		"patches: [{path: secret.yaml, patch: '{kind: Secret, stringData: {a: open-sesame}}'}]":       "a patch cannot be read",
	} {
		p.write(rig.Files{"apps/kustomization.yaml": "resources: [secret.yaml]\n" + text})
		out := p.plan(2, "-k", "./apps", "-o", "markdown")
		p.Contains(out, says)
		p.NotContains(out, "sesame")
		p.NotContains(out, "115 101 115", "nor as bytes")
	}
}

func TestPlanOfAMistakeThatKustomizeMeets(t *testing.T) {
	t.Parallel()
	web := fluxV2("web", "")
	p := newPullRequest(t, rig.Files{"apps/kustomization.yaml": "namespace: shop\nresources: [web.yaml]", "apps/web.yaml": web})
	for text, says := range map[string]string{
		strings.Replace(web, "HelmRelease", "Helmrelease", 1): `apps/web.yaml:2: error: apiVersion "helm.toolkit.fluxcd.io/v2" and kind "Helmrelease"`,
		strings.Replace(web, "kind: HelmRelease,", "", 1):     "apps/web.yaml:1: error: an object in this file has no kind",
		fluxV2("'a,b'", ""): "a comma in a name",
	} {
		p.write(rig.Files{"apps/web.yaml": text})
		p.Contains(p.plan(2, "-k", "./apps"), says)
	}
}

func TestPlanOfFilesTellsOfAKustomizationThatChanges(t *testing.T) {
	t.Parallel()
	const generator = "configMapGenerator: [{name: values, files: [values.yaml=web.values]}]\n"
	p := newPullRequest(t, rig.Files{"apps/kustomization.yaml": generator + "resources: [web.yaml]", "apps/web.yaml": fluxV2("web", ""), "apps/web.values": "a: 1"})
	p.write(rig.Files{"apps/kustomization.yaml": generator + "resources: [web.yaml] # a remark"})
	p.plan(0, "-f", "./apps")
	for _, change := range []rig.Files{{"apps/web.values": "a: 2"}, {"apps/web.values": "a: 1", "apps/kustomization.yaml": generator}} {
		p.write(change)
		p.Regexp(`cannot be seen from here \(1\)\n.*apps/kustomization.yaml or a file that it names changes`, p.plan(1, "-f", "./apps"))
	}
}

func TestPlanOfTwoClustersWithOneFolder(t *testing.T) {
	t.Parallel()
	cluster := func(greeting string) string {
		return kustomization("apps", ownSource+"path: apps, postBuild: {substitute: {greeting: "+greeting+"}}")
	}
	p := newPullRequest(t, rig.Files{"east/apps.yaml": cluster("east"), "west/apps.yaml": cluster("west"), "apps/web.yaml": fluxV2("web", "values: {greeting: '${greeting}'}")})
	p.write(rig.Files{"east/apps.yaml": cluster("dawn")})
	p.Contains(p.plan(1, "-k", "./east", "-k", "./west"), "-  greeting: east\n+  greeting: dawn")
	p.write(rig.Files{"east/apps.yaml": "# none"})
	p.Contains(p.plan(1, "-k", "./east", "-k", "./west"), "2 HelmReleases: 1 to uninstall, 1 unchanged")
}

func TestPlanBeginsWithTheKustomizationOfTheFolder(t *testing.T) {
	t.Parallel()
	first := func(greeting string) string {
		return kustomization("flux-system", ownSource+"path: ./cluster, postBuild: {substitute: {passed: "+greeting+"}}")
	}
	p := newPullRequest(t, rig.Files{
		"cluster/apps.yaml": kustomization("apps", ownSource+"path: apps, postBuild: {substitute: {greeting: '${passed}'}}"),
		"cluster/sync.yaml": first("one"), "apps/web.yaml": fluxV2("web", "values: {greeting: '${greeting}'}"),
	})
	p.write(rig.Files{"cluster/sync.yaml": first("two")})
	p.Contains(p.plan(1, "-k", "./cluster"), "-  greeting: one\n+  greeting: two")
}

func TestPlanEditsAKustomizationAsFluxDoes(t *testing.T) {
	t.Parallel()
	own := func(greeting string) string {
		return "namePrefix: own-\npatches: [{target: {kind: HelmRelease}, patch: '- {op: add, path: /spec/values, value: {greeting: " + greeting + "}}'}]"
	}
	p := newPullRequest(t, rig.Files{
		"cluster/apps.yaml":       kustomization("apps", ownSource+"path: apps, namePrefix: flux-, components: [../part, ../absent], ignoreMissingComponents: true"),
		"apps/kustomization.yaml": own("one"), "part/web.yaml": fluxV2("web", ""),
		"part/kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [web.yaml]}",
	})
	p.write(rig.Files{"apps/kustomization.yaml": own("two")})
	p.Equal(map[string]string{"flux-web": "upgrade, 1 to change"}, p.headlines(1, "-k", "./cluster"))
}

func TestPlanOfANewAPIVersionIsNoInstall(t *testing.T) {
	t.Parallel()
	p := newPullRequest(t, rig.Files{"apps/web.yaml": strings.Replace(fluxV2("web", ""), "io/v2", "io/v2beta2", 1)})
	p.write(rig.Files{"apps/web.yaml": fluxV2("web", "")})
	p.Equal(map[string]string{"web": "may change"}, p.headlines(1, "-f", "./apps"))
}
