package parity

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	admissionv1 "k8s.io/api/admission/v1"
)

// rule recognises one row of the table in docs/parity.md, which says why the
// difference is in the user's favour.
type rule struct {
	name     string
	explains func(*comparison, difference) bool
}

// rules are in the order of the table. The first that fits gets the credit.
var rules = []rule{
	{"owner-annotations", func(_ *comparison, d difference) bool { return isOperatorMark(d) }},
	{"string-data", stringDataKeyRemoved},
	{"twin-ports", twinPortsMerged},
	{"custom-resource", customResourceRestored},
	{"force-claim", claimSparedByForce},
	{"live-keep", liveKeepHonoured},
	{"leftover-object", leftoverObjectRemoved},
	{"leftover-field", leftoverFieldRemoved},
	{"refused-prune", refusedPruneRetried},
	{"refused-create", wentPastRefusedCreate},
	{"rollback-of-dropped", rolledBackDroppedObject},
	{"rollback-status", failedRollbackRecorded},
	{"hook-to-object", hookTakenOver},
	{"object-to-hook", newHookNotPruned},
	{"claim-to-hook", claimKeptForHook},
	{"clean-up-claim", olderClaimSurvivesCleanUp},
	{"former-hook", formerHookSurvives},
	{"found-in-place", olderObjectSurvives},
	{"leftover-hook", leftoverHookReplaced},
	{"foreign-object", foreignObjectSpared},
	{"never-applied", unappliedObjectSpared},
	{"post-delete-failure", uninstalledDespiteHook},
	{"uninstall-retry", uninstallRetried},
	{"crd-kept", crdKept},
	{"crd-added", shippedCRDCreated},
	{"crd-with-resources", crdInstalledWithResources},
	{"crd-to-template", shippedCRDTakenOver},
	{"filled-blank", filledBlankKept},
	{"rollback-revision", rollbackRevisionRecorded},
	{"former-manager", formerManagerDropped},
	{"unowned-default", defaultLeftUnowned},
	{"hook-conflict", hookAppliedWithForce},
	{"crd-existing", existingCRDLeftAlone},
}

// explain returns the names of the rules that were needed, and the differences that none explains.
func (c *comparison) explain(differences []difference) (used []string, unexplained []difference) {
	for _, d := range differences {
		i := slices.IndexFunc(rules, func(r rule) bool { return r.explains(c, d) })
		if i < 0 {
			unexplained = append(unexplained, d)
		} else if !slices.Contains(used, rules[i].name) {
			used = append(used, rules[i].name)
		}
	}
	return used, unexplained
}

// What Helm says when it fails. A group is an object's name, or its kind.
var (
	helmCannotPatchPorts = regexp.MustCompile(`cannot patch "([^"]+)" with kind \w+: [^&]*[Pp]ort`)
	helmCannotOrderPorts = regexp.MustCompile(`failed to create patch: The order in patch list:[^&]*[Pp]ort:`)
	helmCannotReplace    = regexp.MustCompile(`failed to replace object: PersistentVolumeClaim "([^"]+)" is invalid: spec: Forbidden`)
	helmLacksOriginal    = regexp.MustCompile(`no \w+ with the name "([^"]+)" found`)
	helmCannotImport     = regexp.MustCompile(`"([^"]+)" in namespace "[^"]*" exists and cannot be imported`)
	helmFindsNameTaken   = regexp.MustCompile(`"([^"]+)" already exists`)
	helmCannotPrune      = regexp.MustCompile(`failed to delete resource namespace=[^,]*, name=([^,]+),`)
	helmHookConflicts    = regexp.MustCompile(`Hook \S+ \S+ failed: conflict occurred while applying object [^/ ]*/(\S+) `)
	helmLacksKind        = regexp.MustCompile(`no matches for kind "(\w+)"`)
)

var operatorMarks = []string{"helm.fluxcd.io/antecedent", "helm.fluxcd.io/hook-owner", "helm.fluxcd.io/crd-owner", "helm.fluxcd.io/from-crds-folder"}

func isOperatorMark(d difference) bool {
	return d.aspect == aspectField && d.helm == "" && isOperatorMarkPath(d.path)
}

func isOperatorMarkPath(path string) bool {
	return slices.ContainsFunc(operatorMarks, func(mark string) bool { return path == annotationPath(mark) })
}

func stringDataKeyRemoved(c *comparison, d difference) bool {
	withStringData := slices.DeleteFunc(c.operator.allRecords(), func(r *record) bool { return r.stated(d.id) == nil || !r.stated(d.id).hadStringData })
	key, isData := strings.CutPrefix(d.path, "data.")
	if d.aspect == aspectManagers {
		// No edit or replacement of data can take a key of stringData from Helm.
		return isData && c.helm.after.objects[d.id].isManagedBy(helmManager, "stringData."+key)
	}
	o := c.operator
	ranAsHook := func(fits func(hook *object) bool) bool {
		return o.ran(d.id) && slices.ContainsFunc(o.newRecords(), func(r *record) bool { return r.hook(d.id) != nil && fits(r.hook(d.id)) })
	}
	lacksKey := func(form *object) bool { return !form.has(d.path) }
	// A hook outlives the records that could say what it stated. Helm 4's managedFields still do.
	hadKey := c.helm.before.objects[d.id].isManagedBy(helmManager, "stringData."+key)
	// The key may also be that of a hook which this very step has made under the Secret's name.
	hookHadKey := ranAsHook(func(hook *object) bool { return hook.has(d.path) && hook.hadStringData })
	droppedByManifest := (hadKey || hookHadKey) && slices.ContainsFunc(o.wanted(d.id), lacksKey)
	droppedByHook := hadKey && ranAsHook(lacksKey)
	if isData && d.operator == "" && (droppedByManifest || droppedByHook) {
		return true
	}
	return within(d.path, "data") && c.operatorDropped(d, withStringData)
}

func twinPortsMerged(c *comparison, d difference) bool {
	for id := range c.operator.before.objects {
		stoppedHelm := c.helm.failedOn(helmCannotPatchPorts, id.name) || helmCannotOrderPorts.MatchString(c.helm.failure)
		if stoppedHelm && c.hadTwinPorts(id) {
			return c.onlyHelmWasStopped(d)
		}
	}
	return strings.Contains(d.path, ".ports") && c.hadTwinPorts(d.id) && (c.operatorHasStated(d) || c.operatorDropped(d, c.operator.allRecords()))
}

func customResourceRestored(c *comparison, d difference) bool {
	// After a clean-up there is no record left that could say what the chart stated.
	outlivedCleanUp := c.cleanedUp() && d.aspect == aspectField && d.operator != "" && c.operator.before.objects[d.id].isKept() && c.followsChart(d)
	return isCustom(d.id.kind) && (c.operatorHasStated(d) || outlivedCleanUp)
}

func claimSparedByForce(c *comparison, d difference) bool {
	if !c.step.force {
		return false
	}
	if c.helmFailedOn(helmCannotReplace, func(claim *object) bool { return claim.has("spec.volumeName") }) {
		return c.onlyHelmWasStopped(d)
	}
	// The replacement went through, and dropped what was on the claim and not in the deployed manifest.
	deployed := c.operator.before.records.deployed()
	return d.id.kind == kindClaim && d.aspect == aspectField && d.helm == "" && d.operator == c.operator.before.objects[d.id].field(d.path) &&
		!c.operator.everStated(d.id, func(r *record) bool {
			return (deployed == nil || r.Version >= deployed.Version) && r.stated(d.id).has(d.path)
		})
}

func liveKeepHonoured(c *comparison, d difference) bool {
	spared := func(id objectID) bool { return c.operator.before.objects[id].isKept() && c.operator.untouched(id) }
	if c.step.action != uninstall {
		return c.cleanedUp() && c.onlyOperatorKept(d) && c.operator.before.objects[d.id].isKept()
	}
	// Helm fails if the cluster refuses the deletion that the operator does not even try.
	stoppedHelm := slices.ContainsFunc(c.helm.writes, func(w write) bool { return w.refused && spared(w.id) })
	if stoppedHelm && c.operator.failure == "" {
		return c.followsChart(d)
	}
	return d.aspect == aspectPresence && spared(d.id)
}

func leftoverObjectRemoved(c *comparison, d difference) bool {
	return c.operatorPruned(d) && slices.ContainsFunc(c.operator.unsettled(), func(r *record) bool { return r.stated(d.id) != nil })
}

func leftoverFieldRemoved(c *comparison, d difference) bool {
	return c.operatorDropped(d, c.operator.unsettled())
}

func refusedPruneRetried(c *comparison, d difference) bool {
	if slices.ContainsFunc(c.step.undeletable, func(id objectID) bool { return c.helm.failedOn(helmCannotPrune, id.name) }) {
		return c.onlyHelmWasStopped(d)
	}
	return c.refusedPrunes.Has(d.id) && c.operatorPruned(d)
}

func wentPastRefusedCreate(c *comparison, d difference) bool {
	bothRefused := c.helm.wasRefused(admissionv1.Create) && c.operator.wasRefused(admissionv1.Create)
	return bothRefused && d.id != (objectID{}) && !c.operator.ran(d.id) && c.followsChart(d)
}

func rolledBackDroppedObject(c *comparison, d difference) bool {
	made := c.operator.newRecords()
	if len(made) < 2 {
		return false
	}
	for id := range made[1].manifest {
		if c.helm.failedOn(helmLacksOriginal, id.name) && made[0].stated(id) == nil {
			return c.followsChart(d)
		}
	}
	return false
}

func failedRollbackRecorded(c *comparison, d difference) bool {
	if d.path == "hook results" && c.helm.after.records.find(d.revision).is(helmrelease.StatusPendingRollback) {
		return strings.Replace(d.helm, ": Running", ": Failed", 1) == d.operator
	}
	return d.aspect == aspectRecord && d.helm == helmrelease.StatusPendingRollback.String() && d.operator == helmrelease.StatusFailed.String()
}

func hookTakenOver(c *comparison, d difference) bool {
	if c.helmFailedOn(helmCannotImport, (*object).isHook) {
		return c.onlyHelmWasStopped(d)
	}
	// Helm takes over a hook that has its marks, and leaves on it what only the hook had.
	o := c.operator
	return d.aspect == aspectField && d.operator == "" && o.before.objects[d.id].isHook() && slices.ContainsFunc(o.wanted(d.id), func(wanted *object) bool {
		return slices.ContainsFunc(o.allRecords(), func(r *record) bool { return dropped(d.path, r.hook(d.id), wanted) }) ||
			strings.HasPrefix(d.path, annotationPath(hookAnnotation))
	})
}

func unappliedObjectSpared(c *comparison, d difference) bool {
	o := c.operator
	unmarked := !o.before.objects[d.id].has(annotationPath("meta.helm.sh/release-name"))
	onlyAttempted := o.everStated(d.id, anyRevision) && o.before.records.deployed().stated(d.id) == nil
	return d.aspect == aspectPresence && d.helm == "" && o.untouched(d.id) && unmarked && onlyAttempted
}

func newHookNotPruned(c *comparison, d difference) bool {
	o := c.operator
	// Helm makes it anew if it is a hook of a later phase too.
	survives := d.aspect == aspectPresence || (d.aspect == aspectUID && o.fateOf(d.id) == kept)
	return survives && o.ran(d.id) && o.after.objects[d.id].isHook() && o.everStated(d.id, anyRevision)
}

func claimKeptForHook(c *comparison, d difference) bool {
	// A failed upgrade may have made the claim that the rollback's revision has as a hook.
	justMade := d.aspect == aspectPresence && d.helm == "" && c.operator.before.objects[d.id] == nil
	return (c.onlyOperatorKept(d) || justMade) && c.operator.claimBecameHook(d.id)
}

func olderClaimSurvivesCleanUp(c *comparison, d difference) bool {
	o := c.operator
	spared := func(id objectID) bool {
		return id.kind == kindClaim && o.before.objects[id] != nil && o.untouched(id) && c.helm.ran(id)
	}
	if d.aspect == aspectHooks {
		return c.cleanedUp() && slices.Equal(slices.DeleteFunc(c.helm.hooksRun(), spared), o.hooksRun())
	}
	return c.cleanedUp() && spared(d.id)
}

func formerHookSurvives(c *comparison, d difference) bool {
	takenOver := slices.ContainsFunc(c.operator.unsettled(), func(r *record) bool { return r.stated(d.id) != nil })
	return c.step.action == release && c.onlyOperatorKept(d) && takenOver && c.operator.wasDeployedAsHook(d.id)
}

func olderObjectSurvives(c *comparison, d difference) bool {
	o := c.operator
	onlyAttempted := o.before.records.deployed().stated(d.id) == nil && slices.ContainsFunc(o.unsettled(), func(r *record) bool { return r.stated(d.id) != nil })
	return c.step.action == release && c.onlyOperatorKept(d) && onlyAttempted && c.outsiders.Has(o.before.objects[d.id].uid)
}

func leftoverHookReplaced(c *comparison, d difference) bool {
	for _, id := range c.operator.hooksRun() {
		hasPolicy := slices.ContainsFunc(c.operator.allRecords(), func(r *record) bool {
			return strings.Contains(r.hook(id).field(annotationPath("helm.sh/hook-delete-policy")), "hook-succeeded")
		})
		// What had the name must be a hook itself, of an earlier step or of this one.
		before := c.operator.before.objects[id]
		if c.helm.failedOn(helmFindsNameTaken, id.name) && hasPolicy && (before == nil || before.isHook()) {
			return c.onlyHelmWasStopped(d)
		}
	}
	return false
}

func foreignObjectSpared(c *comparison, d difference) bool {
	for _, id := range c.helm.hooksRun() {
		if isForeign(c.helm.before.objects[id]) && !c.helm.untouched(id) && c.operator.untouched(id) {
			return c.followsChart(d)
		}
	}
	return false
}

func uninstalledDespiteHook(c *comparison, d difference) bool {
	return d.aspect == aspectResult && d.operator == succeeded && c.step.action == uninstall &&
		strings.Contains(c.helm.failure, "uninstallation completed with 1 error")
}

func uninstallRetried(c *comparison, d difference) bool {
	if !c.uninstallIsStuck() || c.helm.failure == "" {
		return false
	}
	// The operator may be anywhere in its next attempt, which runs the same hooks.
	repeats := strings.HasPrefix(d.operator, strings.TrimSuffix(d.helm, "]")) && !slices.ContainsFunc(c.operator.hooksRun(), func(id objectID) bool { return !c.helm.ran(id) })
	return (d.aspect == aspectHooks && repeats) || d.path == "hook results" || c.helm.ran(d.id)
}

func crdKept(c *comparison, d difference) bool {
	o := c.operator
	crd := o.after.objects[gadgetCRD]
	if d.aspect != aspectPresence || d.helm != "" || crd == nil || c.helm.after.objects[gadgetCRD] != nil {
		return false
	}
	helmDeleted := slices.Contains(c.helm.writes, write{operation: admissionv1.Delete, id: gadgetCRD})
	mayStay := c.step.action == release || crd.has(annotationPath("helm.fluxcd.io/from-crds-folder"))
	return helmDeleted && mayStay && (d.id == gadgetCRD || (d.id.kind == kindGadget && c.followsChart(d)))
}

func shippedCRDCreated(c *comparison, d difference) bool {
	return d.aspect == aspectPresence && d.id == gadgetCRD && d.helm == "" && c.shipsCRD() && c.helm.before.objects[gadgetCRD] == nil
}

func crdInstalledWithResources(c *comparison, d difference) bool {
	return c.helm.failedOn(helmLacksKind, kindGadget) && c.step.chart.index(gadgetCRD) >= 0 && c.onlyHelmWasStopped(d)
}

func shippedCRDTakenOver(c *comparison, d difference) bool {
	wasShipped := c.operator.before.objects[gadgetCRD].has(annotationPath("helm.fluxcd.io/from-crds-folder"))
	return c.helm.failedOn(helmCannotImport, gadgetCRD.name) && wasShipped && c.onlyHelmWasStopped(d)
}

func filledBlankKept(c *comparison, d difference) bool {
	return c.version == helm4 && isCustom(d.id.kind) && d.aspect == aspectField && d.helm == `""` && d.operator == c.operator.before.objects[d.id].field(d.path)
}

func rollbackRevisionRecorded(c *comparison, d difference) bool {
	if c.version != helm4 || d.path != "rollback revision" || d.helm != "0" {
		return false
	}
	// The CLI also drops the field from an older record, when it supersedes that.
	if older := c.operator.before.records.find(d.revision); older != nil {
		return d.operator == older.fields()[d.path]
	}
	restored := c.operator.before.records.deployed()
	return restored != nil && d.operator == fmt.Sprint(restored.Version)
}

func formerManagerDropped(c *comparison, d difference) bool {
	wanted := c.operator.wanted(d.id)
	// A default that the API server filled in has no manager once the client-side one is gone.
	isDefault := len(wanted) > 0 && !slices.ContainsFunc(wanted, func(form *object) bool { return form.has(d.path) })
	moved := d.helm == "Apply and Update" && d.operator == "Apply"
	return d.aspect == aspectManagers && (moved || (isDefault && d.helm == "Update" && d.operator == "" && c.operator.before.objects[d.id].isKept()))
}

func defaultLeftUnowned(c *comparison, d difference) bool {
	// Once its apply has gone through, Helm does not manage such a field either.
	applyWasRefused := slices.ContainsFunc(c.helm.writes, func(w write) bool { return w.refused && w.id == d.id })
	isStated := c.operator.everStated(d.id, func(r *record) bool { return r.stated(d.id).has(d.path) })
	return d.aspect == aspectManagers && d.helm == "Apply" && d.operator == "" && applyWasRefused && !isStated
}

func hookAppliedWithForce(c *comparison, d difference) bool {
	return slices.ContainsFunc(c.operator.hooksRun(), func(id objectID) bool { return c.helm.failedOn(helmHookConflicts, id.name) }) && c.onlyHelmWasStopped(d)
}

func existingCRDLeftAlone(c *comparison, d difference) bool {
	isInstall := c.step.action == release && c.helm.before.records.deployed() == nil
	existed := c.operator.before.objects[gadgetCRD] != nil
	return c.version == helm4 && isInstall && d.id == gadgetCRD && d.aspect != aspectPresence && c.shipsCRD() && existed && c.operator.untouched(gadgetCRD)
}
