package gate

import "github.com/helmoperator/helm-operator/internal/model"

// window holds a change while none of the Def's windows is open.
func window(change Change) ([]model.GateVerdict, error) {
	windows, err := ParseWindows(change.Def.Windows)
	if err != nil {
		return nil, err
	}
	opens, closed := windows.Closed(change.Now)
	if !closed {
		return nil, nil
	}
	waits := "waits for the window that opens on " + opens.Format("Mon 2006-01-02 at 15:04 MST")
	return []model.GateVerdict{{Reason: model.ReasonOutsideWindow, ShowsPlan: true, Summary: waits, Message: waits, Until: opens}}, nil
}
