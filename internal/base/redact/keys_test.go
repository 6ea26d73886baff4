package redact

import (
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func secretsOf(t *testing.T, values string) *Secrets {
	var tree any
	require.NoError(t, yaml.Unmarshal([]byte(values), &tree))
	secrets := &Secrets{}
	secrets.AddSensitive(tree)
	return secrets
}

func TestNamesUnderSensitiveKeysStayReadable(t *testing.T) {
	for values, name := range map[string]string{
		"tolerations: [{key: dedicated}]":                                           "dedicated",
		"terms: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]":   "node-role.kubernetes.io/control-plane",
		"topologyKey: kubernetes.io/hostname":                                       "kubernetes.io/hostname",
		"env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {key: db-password}}}]": "db-password",
		"auth: {secretKeys: {adminPasswordKey: postgres-password}}":                 "postgres-password",
		"{existingSecret: login, secretKey: password}":                              "password",
		"imagePullSecret: registry-login":                                           "registry-login",
		"secret: {name: web-login, key: username}":                                  "username",
		"credentials: {secretName: web-login}":                                      "web-login",
	} {
		text := "the " + name + " and key: " + name
		require.Equal(t, text, secretsOf(t, values).Scrub(text), values)
	}
}

func TestWordThatMayBeASecretIsMaskedInItsPlaceOnly(t *testing.T) {
	for _, values := range []string{"key: replicas", "shardKey: replicas", "secret: replicas", "env: [{name: CACHE_KEY, value: replicas}]"} {
		secrets := secretsOf(t, values)
		require.Equal(t, `replicas: 2, name: web-replicas, key: ***, {"key":"***"}, --key=***`,
			secrets.Scrub(`replicas: 2, name: web-replicas, key: replicas, {"key":"replicas"}, --key=replicas`), values)
		require.Equal(t, Mask, secrets.ScrubField("CACHE_KEY", "replicas"))
		require.Equal(t, "replicas", secrets.ScrubField("name", "replicas"))
	}
}

func TestSecretsUnderAmbiguousKeysAreMaskedEverywhere(t *testing.T) {
	for values, secret := range map[string]string{
		"key: hunter2":                              "hunter2",
		"key: xKqPzWvBnMtR":                         "xKqPzWvBnMtR",
		"key: correct-horse-battery":                "correct-horse-battery",
		"key: topsecret":                            "topsecret",
		"key: 12345678":                             "12345678",
		"key: [changeme]":                           "changeme",
		"apiKey: changeme":                          "changeme",
		"clientSecret: changeme":                    "changeme",
		"encryption: {key: changeme}":               "changeme",
		"{existingSecret: '', secretKey: changeme}": "changeme",
		"secret: {admin: changeme}":                 "changeme",
		"secret: {name: admin, value: changeme}":    "changeme",
		"tolerations: [{key: 4f9a1c77e0}]":          "4f9a1c77e0",
		"secretRef: {password: changeme}":           "changeme",
	} {
		require.Equal(t, "got ***", secretsOf(t, values).Scrub("got "+secret), values)
	}
	secrets := secretsOf(t, "tolerations: [{key: dedicated}]")
	secrets.AddAll(map[string]any{"key": "dedicated"})
	require.Equal(t, "got ***", secrets.Scrub("got dedicated"), "what comes from a Secret is not judged")
}
