package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestPasswordThatWasNotEncodedIsNeverShown(t *testing.T) {
	w := shared(t)
	url := func(password string) string { return strings.Replace(w.repo.URL, "://", "://bot:"+password+"@", 1) }
	fromURL := func(password string) string {
		return fmt.Sprintf("valuesFrom: [{externalSourceRef: {url: %q}}]", url(password))
	}
	// The tests of lint and view have the other passwords for a chart's URL.
	for i, spec := range []string{
		fmt.Sprintf("chart: {git: %q}", url("top/hunter2")), fromRepository(url("top#hunter2"), "1.0.0"),
		fromURL("top/hunter2"), fromURL("top#hunter2"), fromURL("top hunter2"),
	} {
		name := fmt.Sprint("r", i)
		w.apply(name, spec)
		becomes(w, "the URL is refused", true, func() bool { return strings.Contains(fmt.Sprint(w.helmRelease(name).Status), "URL") })
		why := must(w.cluster.Command(plainBinary, "", "why", name, "--namespace="+w.ns))
		w.Contains(why.Stdout, "URL")
		w.NotContains(why.Stdout+why.Stderr+fmt.Sprint(w.helmRelease(name).Status), "hunter2", name)
	}
	w.NotContains(w.operator.Log(), "top/hunter2")
}
