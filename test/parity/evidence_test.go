package parity

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v3/pkg/release"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/types"
)

// This file holds the questions that rules ask about a step.

// newRecords returns the revisions that the step made: none, one, or a failed upgrade and its rollback.
func (o outcome) newRecords() records {
	return slices.DeleteFunc(slices.Clone(o.after.records), func(r *record) bool { return o.before.records.find(r.Version) != nil })
}

// allRecords includes those that an uninstall has removed.
func (o outcome) allRecords() records { return slices.Concat(o.before.records, o.newRecords()) }

// completed returns the revision that the step deployed, or nil.
func (o outcome) completed() *record { return o.newRecords().deployed() }

// wanted returns the forms that an object may have after the step. There is only
// one if the step deployed a revision. Otherwise any attempt may have reached it.
func (o outcome) wanted(id objectID) (forms []*object) {
	attempts := o.newRecords()
	if o.completed() != nil {
		attempts = records{o.completed()}
	}
	for _, r := range attempts {
		if r.stated(id) != nil {
			forms = append(forms, r.stated(id))
		}
	}
	return forms
}

func (o outcome) ran(hook objectID) bool { return slices.Contains(o.hooksRun(), hook) }

func (o outcome) wasRefused(operation admissionv1.Operation) bool {
	return slices.ContainsFunc(o.writes, func(w write) bool { return w.refused && !w.hook && w.operation == operation })
}

// untouched reports whether an object is after the step just as it was before.
func (o outcome) untouched(id objectID) bool {
	before, after := o.before.objects[id], o.after.objects[id]
	if before == nil || after == nil {
		return before == after
	}
	return before.uid == after.uid && maps.Equal(before.fields, after.fields)
}

// claimBecameHook reports whether the step's chart has a claim as a hook that the step did not run.
func (o outcome) claimBecameHook(id objectID) bool {
	return id.kind == kindClaim && !o.ran(id) && slices.ContainsFunc(o.newRecords(), func(r *record) bool { return r.hook(id) != nil })
}

// wasDeployedAsHook reports whether an object was a hook's before the step, and no
// part of the deployed manifest. A hook outlives the revision that made it.
func (o outcome) wasDeployedAsHook(id objectID) bool {
	deployed := o.before.records.deployed()
	return deployed.stated(id) == nil && (deployed.hook(id) != nil || o.before.objects[id].isHook())
}

// mayLoseClaim reports whether a claim is in a manifest that Helm prunes from: the
// deployed one in an upgrade, and the latest in a rollback or an uninstall.
func (o outcome) mayLoseClaim(id objectID) bool {
	switch made := o.newRecords(); len(made) {
	case 0:
		return o.before.records.latest().stated(id) != nil
	case 2:
		if made[0].stated(id) != nil {
			return !o.wasDeployedAsHook(id)
		}
	}
	return o.before.records.deployed().stated(id) != nil
}

// failedOn reports whether the failure has the pattern, with the name as its group.
func (o outcome) failedOn(pattern *regexp.Regexp, name string) bool {
	return slices.ContainsFunc(pattern.FindAllStringSubmatch(o.failure, -1), func(match []string) bool { return match[1] == name })
}

// everStated reports whether the manifest of any revision that fits had the object.
func (o outcome) everStated(id objectID, fits func(*record) bool) bool {
	return slices.ContainsFunc(o.allRecords(), func(r *record) bool { return r.stated(id) != nil && fits(r) })
}

func anyRevision(*record) bool { return true }

// unsettled returns the last deployed revision and all attempts since, provided
// that one of those failed. Any of them may have left something in the cluster.
func (o outcome) unsettled() records {
	all := o.allRecords().from(o.before.records.deployed())
	if !slices.ContainsFunc(all, func(r *record) bool { return r.is(helmrelease.StatusFailed) }) {
		return nil
	}
	return all
}

// dropped reports whether the earlier form had a field, or the list item that it
// is in, and the later form has not. The item counts for the defaults that the
// API server put into it.
func dropped(path string, earlier, later *object) bool {
	for end := 1; end <= len(path); end++ {
		part := path[:end]
		if (end == len(path) || strings.HasSuffix(part, "]")) && earlier.has(part) && !later.has(part) {
			return true
		}
	}
	return false
}

// operatorDropped reports whether d is a field that the operator has removed
// because one of the given revisions had it, and the wanted one has not.
func (c *comparison) operatorDropped(d difference, from records) bool {
	return d.aspect == aspectField && d.operator == "" && slices.ContainsFunc(c.operator.wanted(d.id), func(wanted *object) bool {
		return slices.ContainsFunc(from, func(r *record) bool { return dropped(d.path, r.stated(d.id), wanted) })
	})
}

// operatorHasStated reports whether d is a field, or a list's order, that the operator has as the chart says.
func (c *comparison) operatorHasStated(d difference) bool {
	live := c.operator.after.objects[d.id]
	return slices.ContainsFunc(c.operator.wanted(d.id), func(wanted *object) bool {
		switch d.aspect {
		case aspectOrder:
			return slices.Equal(among(live.lists[d.path], wanted.lists[d.path]), wanted.lists[d.path])
		case aspectField:
			// The API server adds defaults to the items of a list.
			item := d.path[:strings.LastIndex(d.path, "]")+1]
			isDefault := !wanted.has(d.path) && wanted.has(item) && live.holds(wanted)
			// A blank must not replace what a controller filled in.
			return d.operator != "" && d.operator != `""` && (d.operator == wanted.fields[d.path] || isDefault)
		}
		return false
	})
}

// operatorPruned reports whether d is an object that only the operator has deleted,
// and that it was free to delete.
func (c *comparison) operatorPruned(d difference) bool {
	if d.aspect != aspectPresence || d.operator != "" || d.id.kind == kindCRD || c.helm.after.objects[d.id].isKept() {
		return false
	}
	// A claim may go only where Helm would delete it too, had nothing stopped it.
	if d.id.kind == kindClaim && !c.operator.mayLoseClaim(d.id) && !c.refusedPrunes.Has(d.id) {
		return false
	}
	// A step that did not deploy may have got as far as pruning.
	attempts := c.operator.newRecords()
	if c.operator.completed() != nil {
		attempts = records{c.operator.completed()}
	}
	unwanted := slices.ContainsFunc(attempts, func(r *record) bool { return r.stated(d.id) == nil })
	return unwanted || c.step.action == uninstall
}

// outsideRelease returns the UIDs of the objects that were there before the step, and that neither
// the deployed revision nor an attempt since had in its manifest.
func (o outcome) outsideRelease() (uids []types.UID) {
	recent := o.before.records.from(o.before.records.deployed())
	for id, live := range o.before.objects {
		if !slices.ContainsFunc(recent, func(r *record) bool { return r.stated(id) != nil }) {
			uids = append(uids, live.uid)
		}
	}
	return uids
}

// onlyOperatorKept reports whether d is an object that Helm has deleted, and that still has its UID in the operator's twin.
func (c *comparison) onlyOperatorKept(d difference) bool {
	return d.aspect == aspectPresence && d.helm == "" && c.operator.fateOf(d.id) == kept
}

// followsChart is for a step in which the two programs took different ways, so
// that Helm's twin cannot say what is right. The chart says it instead: it reports
// whether the operator's side of a difference is what the chart asks for.
func (c *comparison) followsChart(d difference) bool {
	o := c.operator
	switch d.aspect {
	case aspectResult, aspectHooks:
		return true
	case aspectRecord:
		return d.path == "status" || d.path == "hook results"
	}
	live, before := o.after.objects[d.id], o.before.objects[d.id]
	if o.ran(d.id) && o.completed().stated(d.id) == nil {
		// Its delete policy decides whether it is still there.
		return live == nil || live.isHook() || o.untouched(d.id) || slices.ContainsFunc(o.wanted(d.id), live.holds)
	}
	if o.untouched(d.id) && o.completed().stated(d.id) == nil {
		mustGo := o.completed() != nil && o.before.records.deployed().stated(d.id) != nil
		return live == nil || !mustGo || live.isKept() || d.id.kind == kindCRD || o.claimBecameHook(d.id) || slices.Contains(c.step.undeletable, d.id)
	}
	if live == nil {
		return c.operatorPruned(d) && o.everStated(d.id, anyRevision)
	}
	if before != nil && before.uid != live.uid && !o.ran(d.id) {
		// That is right only if a failed upgrade pruned it, and the rollback made it again.
		made := o.newRecords()
		return len(made) == 2 && made[0].stated(d.id) == nil && live.holds(made[1].stated(d.id))
	}
	if d.id.kind == kindCRD && c.shipsCRD() {
		return d.aspect == aspectPresence
	}
	if (before == nil || before.isKept()) && c.cleanedUp() {
		// A first install failed, and its clean-up had to leave this.
		return c.step.chart.index(d.id) >= 0 && (live.isKept() || d.id.kind == kindCRD)
	}
	forms := o.wanted(d.id)
	if len(forms) == 0 && (live.isKept() || d.id.kind == kindCRD || o.wasDeployedAsHook(d.id)) && len(o.newRecords()) == 2 {
		// The failed upgrade wrote it, and the rollback had to leave it.
		forms = []*object{o.newRecords()[0].stated(d.id)}
	}
	lost := d.aspect == aspectField && d.operator == "" && before.has(d.path) && !slices.ContainsFunc(forms, func(form *object) bool {
		// A kept object outlives the records that could say what it stated. Its managedFields still do.
		wasApplied := before.isManagedBy(helmManager, d.path) && !form.has(d.path)
		return wasApplied || slices.ContainsFunc(o.allRecords(), func(r *record) bool { return dropped(d.path, r.stated(d.id), form) })
	})
	return slices.ContainsFunc(forms, live.holds) && (!lost || c.step.force || before.isHook() || o.ran(d.id))
}

// onlyHelmWasStopped is followsChart where something stopped Helm and not the
// operator. If the operator failed as well, the chart must give it a reason.
func (c *comparison) onlyHelmWasStopped(d difference) bool {
	defective := slices.ContainsFunc(c.step.chart.resources, func(r resource) bool {
		live := c.operator.before.objects[r.objectID]
		// A name is taken for good by someone else's object, or by a hook that no policy removes.
		taken := live != nil && (isForeign(live) || slices.Equal(r.hook.policies, []string{"hook-failed"}))
		return r.refused || r.failing || r.immutableChanged || taken
	})
	return (c.operator.failure == "" || defective) && c.followsChart(d)
}

func isForeign(live *object) bool { return live.field("data.made") == `"outside"` }

func (c *comparison) shipsCRD() bool {
	i := c.step.chart.index(gadgetCRD)
	return i >= 0 && c.step.chart.resources[i].shipped
}

// helmFailedOn reports whether Helm's failure names an object that was there before the step, and that fits.
func (c *comparison) helmFailedOn(pattern *regexp.Regexp, fits func(*object) bool) bool {
	for id, live := range c.helm.before.objects {
		if fits(live) && c.helm.failedOn(pattern, id.name) {
			return true
		}
	}
	return false
}

// hadTwinPorts reports whether an object had one port number on two protocols,
// in one revision or across several.
func (c *comparison) hadTwinPorts(id objectID) bool {
	keys := c.operator.before.objects[id].portKeys()
	for _, r := range c.operator.allRecords() {
		keys = append(keys, r.stated(id).portKeys()...)
	}
	return slices.ContainsFunc(keys, func(key string) bool {
		number, isTCP := strings.CutSuffix(key, "/TCP")
		return isTCP && slices.Contains(keys, number+"/UDP")
	})
}

// portKeys returns an object's ports, each as number/protocol.
func (o *object) portKeys() (keys []string) {
	if o == nil {
		return nil
	}
	for path, items := range o.lists {
		if strings.HasSuffix(path, ".ports") {
			keys = append(keys, items...)
		}
	}
	return keys
}

// uninstallIsStuck reports a step after which the operator keeps trying, so that the sequence ends there.
func (c *comparison) uninstallIsStuck() bool {
	return c.step.action == uninstall && c.operator.failure != ""
}

// cleanedUp reports a step in which the operator's first install failed, and was uninstalled.
func (c *comparison) cleanedUp() bool {
	return c.step.action == release && c.operator.failure != "" && len(c.operator.after.records) == 0
}
