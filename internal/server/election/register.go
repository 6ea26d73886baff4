package election

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
)

// register says which process acts on the HelmReleases of each namespace. Its key
// for all namespaces is "".
type register map[string]entry

type entry struct {
	Process string `json:"process"`
	// Asked is set by a process that wants to know whether this one still runs, to a
	// value that it has never had. This one answers by clearing it.
	Asked string `json:"asked,omitempty"`
}

// decodeRegister takes a damaged register for an empty one. Those who run enter
// themselves again.
func decodeRegister(text string) register {
	var decoded register
	if json.Unmarshal([]byte(text), &decoded) != nil || decoded == nil {
		return register{}
	}
	return decoded
}

// rivals returns the namespaces of the other processes that want some of the same HelmReleases.
func (r register) rivals(namespace, process string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r)), func(other string) bool {
		overlaps := other == namespace || other == "" || namespace == ""
		return !overlaps || r[other].Process == process
	})
}

// enter returns the register with the process in it, if none of its rivals runs. A rival
// does not if its entry is still as in unanswered: the register as it was when this
// process had asked, longer ago than an answer takes. Each other rival is asked.
func (r register) enter(namespace, process string, unanswered register, question string) (changed register, entered bool) {
	changed, entered = maps.Clone(r), true
	for _, key := range r.rivals(namespace, process) {
		rival := r[key]
		if rival.Asked != "" && rival == unanswered[key] {
			delete(changed, key)
			continue
		}
		// An open question of a third process serves as well.
		rival.Asked = cmp.Or(rival.Asked, question)
		changed[key], entered = rival, false
	}
	if entered {
		// An earlier run may have had another --allow-namespace.
		changed = changed.without(process)
		changed[namespace] = entry{Process: process}
	}
	return changed, entered
}

// answerer returns a rival that has answered since the register was as in asked, or "".
func (r register) answerer(namespace, process string, asked register) string {
	for _, key := range r.rivals(namespace, process) {
		if asked[key].Process == r[key].Process && asked[key].Asked != r[key].Asked {
			return r[key].Process
		}
	}
	return ""
}

func (r register) without(process string) register {
	rest := maps.Clone(r)
	maps.DeleteFunc(rest, func(_ string, each entry) bool { return each.Process == process })
	return rest
}
