package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImageChangeKeepsTheNewTagNear(t *testing.T) {
	a, b := "@sha256:"+strings.Repeat("a", 64), "@sha256:"+strings.Repeat("b", 64)
	for want, images := range map[string][2]string{
		"web:1 -> web:2":                                    {"web:1", "web:2"},
		"example.com/shop/web:1 -> :2":                      {"example.com/shop/web:1" + a, "example.com/shop/web:2" + b},
		"example.com:5000/web -> example.com:5001/web":      {"example.com:5000/web", "example.com:5001/web"},
		"web:1@sha256:aaaaaaaaaaaa -> @sha256:bbbbbbbbbbbb": {"web:1" + a, "web:1" + b},
		"(none) -> example.com/web:1":                       {"", "example.com/web:1"},
	} {
		require.Equal(t, want, imageChange(images[0], images[1]))
	}
}
