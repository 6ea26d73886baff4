package worktree

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// This file opens the clones that go-git by itself does not: one that borrows its objects from
// another, as with git clone --reference, and one that has had a sparse checkout.

// readOnlyStorage hides the extensions of git that make no difference to a reader of commits.
type readOnlyStorage struct{ *filesystem.Storage }

func (s readOnlyStorage) Config() (*config.Config, error) {
	settings, err := s.Storage.Config()
	if err != nil {
		return nil, err
	}
	for _, extension := range []string{"worktreeConfig", "partialClone", "preciousObjects", "relativeWorktrees"} {
		settings.Raw.Section("extensions").RemoveOption(extension)
	}
	return settings, nil
}

func openRepository(root string) (*git.Repository, error) {
	// In a linked work tree or a submodule, .git is a file that names the folder.
	own := folderNamedIn(root, git.GitDirName, filepath.Join(root, git.GitDirName))
	files := dotgit.NewRepositoryFilesystem(osfs.New(own), osfs.New(folderNamedIn(own, "commondir", own)))
	wholeDisk := osfs.New(filepath.VolumeName(root) + string(filepath.Separator))
	return git.Open(readOnlyStorage{filesystem.NewStorageWithOptions(files, cache.NewObjectLRUDefault(), filesystem.Options{AlternatesFS: wholeDisk})}, nil)
}

// folderNamedIn reads one of git's files that hold a path.
func folderNamedIn(dir, file, otherwise string) string {
	text, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil {
		return otherwise
	}
	named := strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:"))
	if filepath.IsAbs(named) {
		return named
	}
	return filepath.Join(dir, named)
}
