package cachedir

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

const namePrefix = "helm-operator-"

// ownName matches what newPath makes. Nobody would name a file like this.
var ownName = regexp.MustCompile(`^` + namePrefix + `[A-Z2-7]{26,}$`)

// newPath returns an unused path in dir, and makes dir if it is not there.
func newPath(dir string) (string, error) {
	return filepath.Join(dir, namePrefix+rand.Text()), os.MkdirAll(dir, 0o700)
}

// NewFolder makes an empty folder in dir, and returns its path.
func NewFolder(dir string) (string, error) {
	folder, err := newPath(dir)
	if err != nil {
		return "", err
	}
	return folder, os.Mkdir(folder, 0o700)
}

// NewFile makes a file in dir with the given content, and returns its path.
func NewFile(dir string, content []byte) (string, error) {
	file, err := newPath(dir)
	if err != nil {
		return "", err
	}
	return file, create(file, content)
}

// create writes a file that does not exist yet, whole or not at all.
func create(name string, content []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, writeErr := file.Write(content)
	if err := errors.Join(writeErr, file.Close()); err != nil {
		_ = os.Remove(name) // The failed write is the error to report.
		return err
	}
	return nil
}

// Sweep makes dir if it is not there, and deletes what an earlier process left
// in it: whatever NewFolder and NewFile made, and the entries for which
// isOlder is true. That recognises the work of versions which used other names.
func Sweep(dir string, isOlder func(path string, entry fs.DirEntry) bool) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if ownName.MatchString(entry.Name()) || isOlder(path, entry) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
