package chartrepo

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// keptFor is how long an archive that nobody reads stays in a folder of keptArchives.
const keptFor = 30 * 24 * time.Hour

var keptName = regexp.MustCompile(`^chart-[0-9a-f]{64}\.tgz$`)

// keptArchives is a folder of archives that outlasts the process, and that several may use at once. Each file
// is named by its digest and checked against it, so whoever can write the folder cannot change a chart.
// It only saves downloads: a file that cannot be written or read counts as absent. "" keeps nothing.
type keptArchives string

// pathOf returns "" if the archive with that digest cannot be kept.
func (k keptArchives) pathOf(digest string) string {
	name := "chart-" + strings.TrimPrefix(digest, "sha256:") + ".tgz"
	if k == "" || !keptName.MatchString(name) {
		return ""
	}
	return filepath.Join(string(k), name)
}

func (k keptArchives) get(digest string, now time.Time) []byte {
	path := k.pathOf(digest)
	archive, err := os.ReadFile(path)
	if err != nil || k.pathOf(digestOf(archive)) != path {
		return nil
	}
	_ = os.Chtimes(path, now, now)
	return archive
}

// put needs no lock: a reader finds that a file which is half written has the wrong digest.
func (k keptArchives) put(archive []byte) {
	if path := k.pathOf(digestOf(archive)); path != "" && os.MkdirAll(string(k), 0o700) == nil {
		_ = os.WriteFile(path, archive, 0o600)
	}
}

// expire deletes the archives that have not been read for keptFor, and nothing else.
func (k keptArchives) expire(now time.Time) {
	entries, _ := os.ReadDir(string(k))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && keptName.MatchString(entry.Name()) && now.Sub(info.ModTime()) > keptFor {
			_ = os.Remove(filepath.Join(string(k), entry.Name()))
		}
	}
}
