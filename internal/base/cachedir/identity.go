package cachedir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

var identityFormat = regexp.MustCompile(`^[A-Z2-7]{10}$`)

// Identity returns a random word that stays the same for as long as dir does.
//
// A file of the same name that holds anything else, such as an SSH key, is
// neither used nor replaced. The word is then new each time.
func Identity(dir string) (string, error) {
	file := filepath.Join(dir, "identity")
	stored, _ := os.ReadFile(file) // A file that cannot be read is treated as one with other content.
	if identityFormat.Match(stored) {
		return string(stored), nil
	}
	identity := rand.Text()[:10]
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = create(file, []byte(identity))
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("set --cache-dir to a writable folder: %w", err)
	}
	return identity, nil
}
