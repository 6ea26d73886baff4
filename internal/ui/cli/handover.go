package cli

import (
	"context"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

var claimedBy = regexp.MustCompile(`is claimed by HelmRelease ([-a-z0-9]+)/([-.a-z0-9]+)`)

// holderOf returns the HelmRelease that the message of a conflict names, or nil if that
// one cannot be read.
func holderOf(ctx context.Context, clients *cluster.Clients, message string) *v1.HelmRelease {
	named := claimedBy.FindStringSubmatch(message)
	if named == nil {
		return nil
	}
	holder, _ := clients.FindHelmRelease(ctx, types.NamespacedName{Namespace: named[1], Name: named[2]})
	return holder
}

// adviseOnClaim answers a lost claim. Its usual cause is a changed metadata.name, and
// deleting the old HelmRelease as it stands would uninstall the release. No command that
// it gives uninstalls anything.
func (a *app) adviseOnClaim(hr, holder *v1.HelmRelease, reason string) advice {
	apart := "If the two are meant to be different releases, choose another spec.releaseName."
	if reason == v1.ReasonChartClaimConflict {
		apart = "The operator allows this chart only once there."
	}
	const destroys = "uninstalls its release, PersistentVolumeClaims included"
	if holder == nil {
		return advice{Text: apart + " To take the release over, set spec.deletionPolicy to Orphan on the HelmRelease that has it, and then " +
			"delete that one. Deleting it without that " + destroys + "."}
	}
	if own, installed := hr.InstalledRelease(); installed {
		return advice{Text: fmt.Sprintf("%s This HelmRelease has release %s installed: undo the edit of its spec to keep that. Moving it to "+
			"another release name, or deleting either HelmRelease without spec.deletionPolicy: Orphan, %s.", apart, own, destroys)}
	}
	theirs, installed := holder.InstalledRelease()
	if !installed {
		theirs = holder.WantedRelease()
	}
	// One line, so that the deletion does not run if a step before it fails.
	command := a.patchSpec(holder.Key(), `{"deletionPolicy":"Orphan"}`) + " && " + a.kubectlFor(holder.Key(), "delete")
	text := fmt.Sprintf("%s If this HelmRelease replaces %s, the command below hands release %s over: it sets spec.deletionPolicy to Orphan "+
		"on the old one, and then deletes that. Deleting it without Orphan %s.", apart, holder.Key(), theirs, destroys)
	if theirs != hr.WantedRelease() {
		// The default release name follows metadata.name, so this one would install a second copy.
		command = a.patchSpec(hr.Key(), fmt.Sprintf(`{"releaseName":%q,"targetNamespace":%q}`, theirs.Name, theirs.Namespace)) + " && " + command
		text += " First it gives this one that spec.releaseName and spec.targetNamespace: put both in your file too."
	}
	return advice{text, []string{command}}
}

func (a *app) patchSpec(key types.NamespacedName, spec string) string {
	return a.kubectlFor(key, "patch", "--type", "merge", "-p", shellWord(`{"spec":`+spec+`}`))
}
