package v1

import "k8s.io/apimachinery/pkg/util/json"

// UnmarshalJSON notes a field that does not fit in Unreadable, and goes on. The API
// server takes 300.0000000001 for an integer, and one such object would otherwise
// fail every list and watch.
func (hr *HelmRelease) UnmarshalJSON(data []byte) error {
	type plain HelmRelease
	err := json.Unmarshal(data, (*plain)(hr))
	hr.Unreadable = ""
	if err == nil || hr.Name == "" {
		return err
	}
	hr.Unreadable = err.Error()
	return nil
}
