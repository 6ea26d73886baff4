package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// tenant gives the namespace's account "deployer" the rights that the sample
// chart needs, in that namespace.
func (w *world) tenant() *world {
	w.t.Helper()
	w.grant(w.ns)
	return w
}

func (w *world) grant(tenant string) {
	w.t.Helper()
	w.create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: ` + tenant + `},
  rules: [{apiGroups: ["", apps], resources: [secrets, configmaps, pods, deployments, replicasets], verbs: ["*"]}]}`)
	w.create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: ` + tenant + `},
  roleRef: {kind: Role, name: ` + tenant + `}, subjects: [{kind: ServiceAccount, name: deployer, namespace: ` + tenant + `}]}`)
}

const asDeployer = "serviceAccountName: deployer"

func (w *world) deployerName() string { return "system:serviceaccount:" + w.ns + ":deployer" }

func TestTenantHasOnlyTheRightsOfItsAccount(t *testing.T) {
	w := shared(t).tenant()
	victim := w.in(w.newNamespace())
	victim.put("Secret", "private", rig.Files{"values.yaml": "greeting: stolen"})
	victim.install("reader", "valuesFrom: [{secretKeyRef: {name: private}}]")
	w.install("web", asDeployer)

	crdName, crd := w.crd("Widget")
	for i, attempt := range []rig.Files{
		{"templates/x.yaml": template("ClusterRole", w.ns)},
		{"templates/x.yaml": template("ConfigMap", "planted", "  namespace: "+victim.ns)},
		{"templates/x.yaml": template("ConfigMap", "planted", "  namespace: "+victim.ns, "  annotations: {helm.sh/hook: pre-install}")},
		{"templates/x.yaml": template("ConfigMap", "loot", `data: {{ (lookup "v1" "Secret" "`+victim.ns+`" "private").data | toJson }}`)},
		{"crds/x.yaml": crd},
	} {
		name := fmt.Sprint("attempt-", i)
		w.commitAt(name, rig.SampleChart().With(attempt))
		w.apply(name, asDeployer, "chart: {path: "+name+"}")
		w.reports(name, "DeployFailed", w.deployerName(), "forbidden")
	}
	w.False(w.exists("ClusterRole", w.ns) || victim.exists("ConfigMap", "planted") || w.exists("ConfigMap", "loot") || w.exists("CustomResourceDefinition", crdName))

	// The operator has that Secret in memory, for the victim's own release.
	reference := "{name: private, namespace: " + victim.ns + "}"
	w.apply("credentials", asDeployer, "chart: {secretRef: "+reference+"}")
	w.reports("credentials", "ChartFetchFailed", w.deployerName(), "forbidden")
	w.edit("web", "valuesFrom: [{secretKeyRef: %s}]", reference)
	w.reports("web", "Failed", w.deployerName(), "forbidden")
	w.Equal("hello", w.greeting("web"))
	victim.grant(w.ns)
	w.greets("web", "stolen")
}

func TestTenantReservesNoCRDThatItMayNotCreate(t *testing.T) {
	w := shared(t).tenant()
	w.kubectl("create", "clusterrole", w.ns, "--verb=get", "--resource=customresourcedefinitions")
	w.kubectl("create", "clusterrolebinding", w.ns, "--clusterrole="+w.ns, "--user="+w.deployerName())
	name, crd := w.crd("Widget")
	w.commit(rig.Files{"templates/crd.yaml": crd})
	w.apply("web", asDeployer)
	w.reports("web", "DeployFailed", "may not create customresourcedefinitions")
	w.NotContains(w.bindings(), name)
}

func TestEveryWriteOfAReleaseIsItsAccounts(t *testing.T) {
	w := private(t, "--default-service-account=deployer").tenant()
	var (
		mu    sync.Mutex
		users = map[string]sets.Set[string]{}
	)
	w.throughProxy().Judge(func(r *http.Request) rig.Fate {
		_, resource, _ := strings.Cut(r.URL.Path, "/namespaces/"+w.ns+"/")
		resource, name, _ := strings.Cut(resource, "/")
		// The operator's own lists and watches see only metadata.
		mu.Lock()
		if resource != "" && (r.Method != http.MethodGet || name != "") {
			users[resource] = sets.New(r.Header.Get("Impersonate-User")).Union(users[resource])
		}
		mu.Unlock()
		return rig.Forward
	})
	w.commit(rig.Files{"templates/hook.yaml": hookPod("pre-upgrade", "hook"), "templates/test.yaml": hookPod("test", "test")})
	w.start().install("web", "test: {enable: true}, rollback: {enable: true, recreate: true}")
	w.edit("web", "values: {test: failing}")
	w.reports("web", "RolledBack")
	w.delete("web")

	mu.Lock()
	defer mu.Unlock()
	for _, resource := range []string{"secrets", "configmaps", "deployments", "pods"} {
		w.Equal(sets.New(w.deployerName()), users[resource], resource)
	}
	w.Equal(sets.New(""), users["leases"])
}

func TestTenantsShareNeitherClaimsNorCredentials(t *testing.T) {
	imports := filepath.Join(t.TempDir(), "repositories.yaml")
	w := isolated(t, "--default-service-account=deployer", "--no-cross-namespace-refs", "--chart-claim-scope=namespace", "--helm-repository-import=v3:"+imports)
	w.NoError(w.cluster.InstallCRD(w.ctx))
	victim, rogue := w.tenant(), w.in(w.newNamespace()).tenant()
	const password = "only-for-the-victim"
	login := rig.Files{"username": "user", "password": password}

	repo := w.newChartRepo(password)
	repo.Start()
	repo.publish(sample("1.0.0"))
	ssh, key := must(w.git.StartSSH(w.ctx, t.TempDir())), must(rig.NewSSHKey(filepath.Join(t.TempDir(), "key"), "ed25519", ""))
	t.Cleanup(ssh.Kill)
	w.NoError(errors.Join(ssh.Authorise(key),
		rig.Files{"repositories.yaml": fmt.Sprintf("repositories: [{name: own, url: %q, username: user, password: %s}]", repo.URL, password)}.Write(filepath.Dir(imports)),
		rig.Files{".ssh/id_ed25519": key.Private, ".ssh/known_hosts": ssh.KnownHosts, ".netrc": "machine 127.0.0.1 login user password " + password}.Write(w.operator.Home())))
	w.start()

	// A claim, or a record that Tiller seems to have made, would block the victim.
	rogue.apply("squatter", "releaseName: web, targetNamespace: "+victim.ns)
	rogue.reports("squatter", v1.ReasonAccessDenied, "ServiceAccount "+rogue.ns+"/deployer may not create secrets in namespace "+victim.ns)
	w.Empty(rogue.claims())
	rogue.install("mover")
	rogue.edit("mover", "targetNamespace: %s", victim.ns)
	rogue.reports("mover", v1.ReasonAccessDenied)
	rogue.edit("mover", "helmVersion: v2")
	rogue.reports("mover", v1.ReasonHelmVersionUnsupported)
	w.NoError(w.operator.NoMetric("release_condition_info", `target_namespace="`+victim.ns+`"`))
	rogue.create("{apiVersion: v1, kind: ConfigMap, metadata: {name: web.v1, labels: {OWNER: TILLER, STATUS: DEPLOYED, NAME: web}}}")
	victim.put("Secret", "login", login)
	victim.install("web", "chart: {secretRef: {name: login}}")
	w.metricBecomes(1, "release_condition_info", `target_namespace="`+victim.ns+`"`, `condition="Released"`)
	victim.install("packaged", fromRepository(repo.URL, "1.0.0"), "chart: {chartPullSecret: {name: login}}")
	rogue.delete("squatter")
	rogue.delete("mover")

	w.git.Intercept(func(rw http.ResponseWriter, r *http.Request, git http.Handler) {
		if _, given, _ := r.BasicAuth(); given != password {
			rw.WriteHeader(http.StatusUnauthorized)
			return
		}
		git.ServeHTTP(rw, r)
	})
	borrowers := map[string]struct{ spec, refusal string }{
		"mirror": {"", "401"},
		"cache":  {fromRepository(repo.URL, "1.0.0"), "401"},
		"key":    {fmt.Sprintf("chart: {git: %q}", ssh.URL(w.repo)), "there is no SSH key"},
	}
	for name, borrower := range borrowers {
		rogue.apply(name, borrower.spec)
		rogue.reports(name, "ChartFetchFailed", borrower.refusal)
	}
	// Even with the right to read it.
	victim.grant(rogue.ns)
	rogue.apply("reference", fromRepository(repo.URL, "1.0.0"), "chart: {name: other, repository: null, git: '"+w.repo.URL+"/x', secretRef: {name: login, namespace: "+victim.ns+"}}")
	rogue.reports("reference", "ChartFetchFailed", "--no-cross-namespace-refs")

	// The flag is all that kept the operator's credentials from them.
	w.Zero(w.operator.Terminate())
	w.operator.Args = append(w.operator.Args, "--no-cross-namespace-refs=false", "--chart-claim-scope=release")
	w.start()
	for name := range borrowers {
		rogue.ready(name)
	}
}

func TestDeletionWhenTheAccountHasLostItsRights(t *testing.T) {
	w := shared(t).tenant()
	w.install("web", asDeployer)
	w.install("api", asDeployer)
	w.remove("RoleBinding", w.ns)
	becomes(w, "the rights are gone", false, func() bool {
		_, err := w.cluster.Kubectl("", "auth", "can-i", "get", "secrets", "-n", w.ns, "--as", w.deployerName())
		return err == nil
	})
	w.remove("HelmRelease", "web")
	w.reports("web", v1.ReasonUninstallFailed, "forbidden", "deletionPolicy: Orphan")
	w.edit("web", "deletionPolicy: Orphan")
	w.gone("HelmRelease", "web")

	w.remove("Namespace", w.ns)
	w.delete("api")
	w.Empty(w.claims())
}

// The API server accepts both of these, and Go's decoder neither.
func TestOneOddHelmReleaseStopsNoOther(t *testing.T) {
	w := isolated(t)
	w.NoError(w.cluster.InstallCRD(w.ctx))
	w.start()
	const deep = 9997
	for name, field := range map[string]string{
		"fraction": `"timeout": 300.0000000001`, "deep": `"values": {"a": ` + strings.Repeat("[", deep) + strings.Repeat("]", deep) + "}",
	} {
		body := strings.Replace(string(w.json(w.manifest(name))), `"releaseName"`, field+`, "releaseName"`, 1)
		w.NoError(must(w.cluster.Unstructured(v1.SchemeGroupVersion)).Post().Namespace(w.ns).Resource("helmreleases").Body([]byte(body)).Do(w.ctx).Error())
	}
	w.reports("fraction", v1.ReasonInvalidSpec, "timeout")
	w.install("web")
	w.operator.Kill()
	w.start().install("api")
	w.Empty(w.history("deep") + w.history("fraction"))
}
