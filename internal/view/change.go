package view

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmoperator/helm-operator/internal/model"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// This file lines up the two sides of a change. It does no I/O.

// Change is what is to be planned.
type Change struct {
	// Base is nil if there is only the cluster to compare with.
	Base *Commit
	Head Commit
}

// Commit is one side of a Change.
type Commit struct {
	Entries []Entry
	// Files is nil for HelmReleases that were read from the cluster.
	Files *model.Files
	// HiddenVariables has the same as an Entry does, for each object of the Files.
	HiddenVariables map[model.ObjectName]map[string]string
}

// Entry is a HelmRelease of a Commit.
type Entry struct {
	Ref model.Ref
	// HelmRelease is nil for one that is Incomplete.
	HelmRelease *HelmRelease
	// File and AppliedBy tell apart two entries with one Ref, as those for two clusters. They are the same on both sides.
	File, AppliedBy string
	// Incomplete says why the file is not what the cluster gets. Text is then its content.
	Incomplete, Text string
	// Unknown tells of what the file leaves open, such as a variable with no value.
	Unknown []string
	// HiddenVariables has, for each variable that it uses, what the files have in place of a value that they do not show.
	HiddenVariables map[string]string
	// Stays says why Flux would not delete one of the base that the head lacks, and MayStay why that is not known.
	Stays, MayStay string
}

// pair is one HelmRelease on both sides. before is nil if it is new or there is no base, and after if it is removed.
type pair struct{ before, after *Entry }

func (p pair) latest() *Entry { return cmp.Or(p.after, p.before) }

// pairs keeps the order of the head. The HelmReleases that only the base has come last.
func (c Change) pairs() (pairs []pair) {
	for i := range c.Head.Entries {
		pairs = append(pairs, pair{after: &c.Head.Entries[i]})
	}
	if c.Base == nil {
		return pairs
	}
	unpaired := map[model.Ref][]*Entry{}
	for i, entry := range c.Base.Entries {
		unpaired[entry.Ref] = append(unpaired[entry.Ref], &c.Base.Entries[i])
	}
	// Those that have stayed in their files go first, so that one which has moved takes what is left.
	for _, fits := range []func(old, next *Entry) bool{
		func(old, next *Entry) bool { return old.File == next.File && old.AppliedBy == next.AppliedBy },
		func(old, next *Entry) bool { return old.AppliedBy == next.AppliedBy },
		func(old, next *Entry) bool { return old.File == next.File },
		func(_, _ *Entry) bool { return true },
	} {
		for i, each := range pairs {
			candidates := unpaired[each.after.Ref]
			at := slices.IndexFunc(candidates, func(old *Entry) bool { return fits(old, each.after) })
			if each.before == nil && at >= 0 {
				pairs[i].before, unpaired[each.after.Ref] = candidates[at], slices.Delete(slices.Clone(candidates), at, at+1)
			}
		}
	}
	for i, entry := range c.Base.Entries {
		if old := &c.Base.Entries[i]; slices.Contains(unpaired[entry.Ref], old) {
			pairs = append(pairs, pair{before: old})
		}
	}
	return pairs
}

// changedObjects returns those that differ between the sides. With no base, any may differ from the cluster's.
func (c Change) changedObjects() (changed []model.ObjectName) {
	if c.Head.Files == nil {
		return nil
	}
	all := maps.Clone(c.Head.Files.Objects)
	if c.Base != nil {
		maps.Copy(all, c.Base.Files.Objects)
	}
	for name := range all {
		if c.Base == nil || !c.Head.Files.Agree(c.Base.Files, name) {
			changed = append(changed, name)
		}
	}
	slices.SortFunc(changed, func(a, b model.ObjectName) int { return strings.Compare(a.String(), b.String()) })
	return changed
}

// changedVariables names those that a HelmRelease or the objects that it reads use on both sides, and whose hidden values may differ.
func (c Change) changedVariables(each pair) []string {
	if each.before == nil || each.after == nil {
		return nil
	}
	changed := sets.New[string]()
	compare := func(before, after map[string]string) {
		for name, next := range after {
			if old, wasUsed := before[name]; wasUsed && old != next {
				changed.Insert(name)
			}
		}
	}
	compare(each.before.HiddenVariables, each.after.HiddenVariables)
	for name, after := range c.Head.HiddenVariables {
		if each.after.HelmRelease != nil && each.after.HelmRelease.Reads(name) {
			compare(c.Base.HiddenVariables[name], after)
		}
	}
	return sets.List(changed)
}

// headFiles returns the head's Files, with the objects that only the base has marked as deleted.
func (c Change) headFiles() *model.Files {
	if c.Base == nil {
		return c.Head.Files
	}
	files := *c.Head.Files
	files.Objects = map[model.ObjectName]model.FileObject{}
	for name, object := range c.Base.Files.Objects {
		files.Objects[name] = model.FileObject{Place: object.Place}
	}
	maps.Copy(files.Objects, c.Head.Files.Objects)
	return &files
}

// hasSameSpec reports whether the files give a HelmRelease alike on both sides.
func (p pair) hasSameSpec() bool {
	if p.before == nil || p.after == nil || (p.before.HelmRelease == nil) != (p.after.HelmRelease == nil) {
		return false
	}
	if p.after.HelmRelease == nil {
		return p.before.Text == p.after.Text
	}
	return reflect.DeepEqual(p.before.HelmRelease.spec, p.after.HelmRelease.spec)
}

// ChartDir is a folder that stands in for a chart.
type ChartDir struct {
	Dir string
	// BaseDir is the same folder in the base, or "" if the base has none.
	BaseDir string
}

// chartDirsOf picks the folder of each HelmRelease: one whose path ends with the chart's path or
// name. A single folder serves a single HelmRelease in any case. None may go unused.
func chartDirsOf(dirs []ChartDir, helmReleases []*HelmRelease) (map[*HelmRelease]ChartDir, error) {
	chosen := map[*HelmRelease]ChartDir{}
	for _, dir := range dirs {
		used := false
		for _, hr := range helmReleases {
			if (len(dirs) > 1 || len(helmReleases) > 1) && !isChartOf(hr, dir.Dir) {
				continue
			}
			if other, taken := chosen[hr]; taken && filepath.Clean(other.Dir) != filepath.Clean(dir.Dir) {
				return nil, fmt.Errorf("the folders %s and %s are both named like the chart of %s: give one of them", other.Dir, dir.Dir, hr.Ref)
			}
			chosen[hr], used = dir, true
		}
		if !used {
			return nil, fmt.Errorf("no HelmRelease has a chart that is named like the folder %s: plan one at a time", dir.Dir)
		}
	}
	return chosen, nil
}

func isChartOf(hr *HelmRelease, dir string) bool {
	dir, err := filepath.Abs(dir)
	return err == nil && strings.HasSuffix(filepath.ToSlash(dir), path.Join("/", hr.chart))
}

// releaseKey is equal for HelmReleases that surely name one release.
func releaseKey(def *model.Def) string {
	if def.KubeConfig == nil {
		return def.Release.String()
	}
	return fmt.Sprint(def.Release, def.Ref.Namespace, *def.KubeConfig)
}

// noteSharedReleases tells of two HelmReleases in the files that name one release. With a
// cluster the claims do that, but they know nothing of a HelmRelease that the change removes.
func noteSharedReleases(pairs []pair, forecasts []*chartsync.Forecast, offline bool) {
	holders := map[string]pair{}
	for _, each := range pairs {
		if each.before != nil && each.before.HelmRelease != nil {
			holders[releaseKey(each.before.HelmRelease.Def)] = each
		}
	}
	for i, each := range pairs {
		if each.after == nil || each.after.HelmRelease == nil {
			continue
		}
		f, key := forecasts[i], releaseKey(each.after.HelmRelease.Def)
		switch holder, held := holders[key]; {
		case !held:
			holders[key] = each
		case holder.latest().Ref == each.after.Ref || f.SameInputs:
		case holder.after == nil && holder.before.Stays != "":
			f.LostClaims = append(f.LostClaims, fmt.Sprintf("release %s is also named by HelmRelease %s, which stays in the cluster", f.Release, holder.before.Ref))
		case holder.after == nil && holder.before.HelmRelease.DeletionPolicy != model.DeletionOrphan:
			f.Notes = append(f.Notes, fmt.Sprintf("release %s is first uninstalled along with HelmRelease %s, and then installed afresh", f.Release, holder.before.Ref))
		case holder.after == nil:
			f.Notes = append(f.Notes, fmt.Sprintf("release %s is taken over once HelmRelease %s is gone", f.Release, holder.before.Ref))
		case offline && holder.after.HelmRelease != nil && releaseKey(holder.after.HelmRelease.Def) == key:
			f.LostClaims = append(f.LostClaims, fmt.Sprintf("release %s is also named by HelmRelease %s", f.Release, holder.after.Ref))
		}
	}
}
