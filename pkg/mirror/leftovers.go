package mirror

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
)

// Earlier versions named a mirror by a random number, and put nothing in it but
// go-git's empty folders and packs.
var (
	olderMirrorName   = regexp.MustCompile(`^\d{1,10}$`)
	olderMirrorFolder = regexp.MustCompile(`^(\.|objects(/info|/pack)?|refs(/heads|/tags)?)$`)
	olderMirrorFile   = regexp.MustCompile(`^objects/pack/(pack-[0-9a-f]{40}\.(pack|idx)|tmp_(spool|pack)_\d+)$`)
)

// isOlderMirror recognises a mirror that an earlier version left behind. No
// repository that git made passes for one, since each has a HEAD.
func isOlderMirror(path string, entry fs.DirEntry) bool {
	if !entry.IsDir() || !olderMirrorName.MatchString(entry.Name()) {
		return false
	}
	hasPackFolder := false
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, inside fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case inside.IsDir() && olderMirrorFolder.MatchString(name), inside.Type().IsRegular() && olderMirrorFile.MatchString(name):
			hasPackFolder = hasPackFolder || name == "objects/pack"
			return nil
		}
		return errors.New("no mirror holds " + name)
	})
	return err == nil && hasPackFolder
}
