package compare

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/kube/manifest"
)

func manifestOf(kind, name, data string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: %s, metadata: {name: %s}, data: %s}\n", kind, name, data)
}

func parseRenders(t *testing.T, manifests ...string) (renders [][]*unstructured.Unstructured) {
	for _, text := range manifests {
		documents, err := manifest.Parse(t.Context(), text)
		require.NoError(t, err)
		renders = append(renders, documents)
	}
	return renders
}

func TestRandomFieldsAreLeftOut(t *testing.T) {
	configMap := func(name, data string) string { return manifestOf("ConfigMap", name, data) }
	render := func(random string) string {
		return configMap("fixed", "{key: "+random+", list: [a, "+random+"], setting: one}") + configMap(random, "{setting: one}")
	}
	renders := parseRenders(t, render("r1"), render("r2"))
	for stored, same := range map[string]bool{
		render("r3"): true,
		configMap("r3", "{setting: one}") + configMap("fixed", "{key: r3, list: [a, r3], setting: one}"): true,
		strings.Replace(render("r3"), "one", "two", 1):                                                   false,
		strings.Replace(render("r3"), "{setting: one}", "{setting: two}", 1):                             false,
		strings.Replace(render("r3"), "[a, ", "[b, ", 1):                                                 false,
		strings.Replace(render("r3"), "{key:", "{more: x, key:", 1):                                      false,
		render("r3") + configMap("extra", "{}"):                                                          false,
		configMap("fixed", "{key: r3, list: [a, r3], setting: one}"):                                     false,
	} {
		have := parseRenders(t, stored)[0]
		require.Equal(t, same, SameAsRenders(have, renders, nil), stored)
		require.Equal(t, same, SameAsRenders(have, nil, renders), stored)
		require.Equal(t, same, SameAsRenders(have, renders, renders), stored)
		require.False(t, SameAsRenders(have, nil, nil))
	}
}

func TestEitherViewAccountsForAField(t *testing.T) {
	render := func(url, checksum, api string) string {
		return manifestOf("Secret", "login", "{url: "+base64.StdEncoding.EncodeToString([]byte(url))+"}") +
			manifestOf("ConfigMap", "app", "{checksum: "+checksum+", api: "+api+"}")
	}
	always, lately := manifestOf("ConfigMap", "always", "{}"), manifestOf("ConfigMap", "lately", "{}")
	now := render("db://app:kept@one", "c0", "new") + always + lately
	before := []string{render("db://app:r1@one", "c1", "old") + always, render("db://app:r2@one", "c2", "old") + always}
	current, earlier := parseRenders(t, now, now), parseRenders(t, before...)
	for name, test := range map[string]struct {
		stored string
		same   bool
	}{
		"as now":                        {now, true},
		"as before":                     {render("db://app:r3@one", "c3", "old") + always, true},
		"partly as before":              {render("db://app:kept@one", "c3", "new") + always, true},
		"a field as in neither":         {render("db://app:kept@one", "c3", "other") + always, false},
		"a setting beside the password": {render("db://app:kept@two", "c3", "old") + always, false},
		"a word more":                   {render("db://app:kept@one?tls", "c3", "old") + always, false},
		"an object less":                {render("db://app:kept@one", "c3", "old"), false},
		"an object more":                {now + manifestOf("ConfigMap", "extra", "{}"), false},
	} {
		have := parseRenders(t, test.stored)[0]
		require.Equal(t, test.same, SameAsRenders(have, current, earlier), name)
		require.Equal(t, parseRenders(t, test.stored)[0], have, "the stored documents were changed")
	}
	require.Equal(t, parseRenders(t, now, now), current)
	require.Equal(t, parseRenders(t, before...), earlier)
}

func TestSameDefaults(t *testing.T) {
	parse := func(text string) (values map[string]any) {
		require.NoError(t, yaml.Unmarshal([]byte(text), &values))
		return values
	}
	for _, test := range []struct {
		have, wanted, overrides string
		alone, withSubcharts    bool
	}{
		{"{a: {b: 1}}", "{a: {b: 1}}", "{}", true, true},
		{"{a: {b: 1}}", "{a: {b: 2}}", "{}", false, false},
		{"{a: [1]}", "{a: [1, 2]}", "{}", false, false},
		{"{a: {b: 1}}", "{a: text}", "{}", false, false},
		{"{a: {b: 1}}", "{a: {b: 2}}", "{a: {b: 1}}", true, true},
		{"{a: {b: 1}}", "{a: {b: 2}}", "{a: {c: 1}}", false, false},
		{"{a: {b: 1}}", "{}", "{a: {b: 1}}", true, true},
		{"{}", "{a: 1}", "{a: null}", true, true},
		{"{}", "{a: 1}", "{}", false, true},
		{"{a: null}", "{a: 1}", "{}", false, true},
		{"{db: {global: {a: 1}}}", "{db: {global: {a: 2}}}", "{global: {a: 1}}", false, true},
	} {
		have, wanted, overrides := parse(test.have), parse(test.wanted), parse(test.overrides)
		require.Equal(t, test.alone, sameDefaults(have, wanted, overrides, false), "%+v", test)
		require.Equal(t, test.withSubcharts, sameDefaults(have, wanted, overrides, true), "%+v", test)
	}
}
