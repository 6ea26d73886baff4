package notify

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/model"
)

const secretURL = "https://hooks.example.com/services/T0/B0/token"

func TestABadConfigIsNamedWithoutItsSecrets(t *testing.T) {
	const good = "name: chat, type: slack, url: " + secretURL
	for config, want := range map[string]string{
		"":                                    "it lists no receivers",
		secretURL:                             "cannot unmarshal",
		"receivers: " + secretURL:             "cannot unmarshal",
		"[{" + good + ", kinds: []}]":         `unknown field "kinds"`,
		"[{" + good + ", " + secretURL + "}]": "unknown field",
		"[{" + good + ", url: " + secretURL + "}]":                      `key "url" already set`,
		"[{" + good + "}, {" + good + "}]":                              "receivers[1].name",
		"[{name: '" + secretURL + "'}]":                                 "receivers[0].name",
		"[{name: chat, type: '" + secretURL + "'}]":                     "receivers[0].type",
		"[{name: chat, type: slack, url: 'hooks.example.com/token'}]":   "receivers[0].url",
		"[{name: chat, type: json, url: '" + secretURL + "'}]":          "receivers[0].secret",
		"[{" + good + ", events: [failed, healthy]}]":                   "events[1]: write one of failed unhealthy",
		"[{" + good + ", events: []}]":                                  "events: it is empty",
		"[{" + good + ", namespaces: []}]":                              "namespaces: it is empty",
		"[{" + good + "}]\n---\nreceivers: []":                          "more than one YAML document",
		"[{name: chat, type: json, secret: 01234567}]":                  "receivers.secret is a number",
		"[{" + good + ", namespaces: ['a,b']}]":                         "namespaces",
		"[{" + good + ", selector: {team: shop}}]":                      `unknown field "team"`,
		"[{" + good + ", selector: {matchLabels: {team: 'a b'}}}]":      "receivers[0].selector",
		"[{" + good + ", selector: '" + secretURL + "', secret: *any}]": "anchor",
	} {
		if strings.HasPrefix(config, "[") {
			config = "receivers: " + config
		}
		_, err := parseConfig([]byte(config))
		require.ErrorContains(t, err, want, config)
		require.NotRegexp(t, "hooks|token", err.Error(), config)
	}
}

func TestAConfigIsReadAsEditorsSaveIt(t *testing.T) {
	file := filepath.Join(t.TempDir(), "notify.yaml")
	require.NoError(t, os.WriteFile(file, []byte("\ufeff---\r\nreceivers:\r\n- name: chat\r\n  type: slack\r\n  url: |\r\n    "+secretURL+"\r\n"), 0o600))
	config, err := ReadConfig(file)
	require.NoError(t, err)
	require.Equal(t, secretURL, config.Receivers[0].URL)

	require.NoError(t, os.Truncate(file, largestConfig+1))
	_, err = ReadConfig(file)
	require.ErrorContains(t, err, "1 MiB")
}

func TestAReceiverHearsOfAChangeOnceUnderAKindThatItWants(t *testing.T) {
	change := model.Notification{
		HelmRelease: model.Ref{Namespace: "shop"}, Labels: map[string]string{"tier": "gold"}, Kinds: []model.NotificationKind{model.NotifyRecovered, model.NotifyReleased},
	}
	for filter, want := range map[string]model.NotificationKind{
		"":                                        model.NotifyRecovered,
		"events: [released, recovered]":           model.NotifyRecovered,
		"events: [released]":                      model.NotifyReleased,
		"events: [failed]":                        "",
		"namespaces: [blog, shop]":                model.NotifyRecovered,
		"namespaces: [blog]":                      "",
		"selector: {matchLabels: {tier: gold}}":   model.NotifyRecovered,
		"selector: {matchLabels: {tier: silver}}": "",
	} {
		config, err := parseConfig([]byte("receivers: [{name: chat, type: slack, url: " + secretURL + ", " + filter + "}]"))
		require.NoError(t, err)
		require.Equal(t, want, config.Receivers[0].wants(change), filter)
	}
}
