package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestPasswordThatWasNotEncodedIsNeverShown(t *testing.T) {
	w := shared(t)
	for i, password := range []string{"top/hunter2", "top#hunter2", "top hunter2"} {
		url := strings.Replace(w.repo.URL, "://", "://bot:"+password+"@", 1)
		for field, spec := range map[string]string{
			"git":        fmt.Sprintf("chart: {git: %q}", url),
			"repository": fromRepository(url, "1.0.0"),
			"values":     fmt.Sprintf("valuesFrom: [{externalSourceRef: {url: %q}}]", url),
		} {
			name := fmt.Sprint(field, i)
			w.apply(name, spec)
			becomes(w, "the URL is refused", true, func() bool { return strings.Contains(fmt.Sprint(w.helmRelease(name).Status), "URL") })
			why := must(w.cluster.Command(plainBinary, "", "why", name, "--namespace="+w.ns))
			w.Contains(why.Stdout, "URL")
			w.NotContains(why.Stdout+why.Stderr+fmt.Sprint(w.helmRelease(name).Status), "hunter2", name)
		}
	}
	w.NotContains(w.operator.Log(), "top/hunter2")
}
