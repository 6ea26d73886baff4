package gate

import (
	"time"

	"github.com/helmoperator/helm-operator/internal/model"
)

// window holds a change while none of the Def's windows is open.
func window(change Change) ([]model.GateVerdict, error) {
	windows, err := ParseWindows(change.Def.Windows)
	if err != nil {
		return nil, err
	}
	opens, closed := windows.Closed(change.Now)
	if !closed || change.IgnoresWindows {
		return nil, nil
	}
	waits := "waits for the window that opens on " + opens.Format("Mon 2006-01-02 at 15:04 MST")
	return []model.GateVerdict{{Reason: model.ReasonOutsideWindow, ShowsPlan: true, Summary: waits, Message: waits, Until: opens}}, nil
}

// IsOutsideWindows reports whether a Def has windows, of which none is open.
func IsOutsideWindows(def *model.Def, now time.Time) bool {
	verdicts, _ := window(Change{Def: def, Now: now}) // With a malformed one, no change gets as far as the gates.
	return len(verdicts) > 0
}
