package registry

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/distribution/distribution/v3/configuration"
	_ "github.com/distribution/distribution/v3/registry/auth/htpasswd" // Registers itself.
	"github.com/distribution/distribution/v3/registry/handlers"
	_ "github.com/distribution/distribution/v3/registry/storage/driver/inmemory" // Registers itself.
	"github.com/sirupsen/logrus"
	"golang.org/x/crypto/bcrypt"
)

func init() { logrus.SetOutput(io.Discard) }

// Handler returns an empty registry. With a username it wants that login, and
// keeps its password file in dir.
func Handler(ctx context.Context, dir, username, password string) (http.Handler, error) {
	config := &configuration.Configuration{Storage: configuration.Storage{
		"inmemory": {}, "maintenance": {"uploadpurging": map[any]any{"enabled": false}},
	}}
	config.Tags.MaxTags = 1000
	if username != "" {
		hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
		if err != nil {
			return nil, err
		}
		file := filepath.Join(dir, "htpasswd")
		if err := os.WriteFile(file, []byte(username+":"+string(hash)+"\n"), 0o600); err != nil {
			return nil, err
		}
		config.Auth = configuration.Auth{"htpasswd": {"realm": "test", "path": file}}
	}
	return handlers.NewApp(ctx, config), nil
}
