package mirror

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/helmoperator/helm-operator/test/rig"
)

// addCommits adds commits to master, each of which writes its number to "file". It returns their hashes, the newest first.
func (f *fixture) addCommits(n int) []string {
	var stream bytes.Buffer
	for i := range n {
		fmt.Fprintf(&stream, "commit refs/heads/master\ncommitter rig <rig@example.com> %d +0000\ndata 0\n", 1_700_000_000+i)
		if i == 0 {
			stream.WriteString("from refs/heads/master^0\n")
		}
		fmt.Fprintf(&stream, "M 644 inline file\ndata %d\n%d\n", len(fmt.Sprint(i)), i)
	}
	command := exec.Command("git", "--git-dir", f.repo.GitDir, "fast-import", "--quiet")
	command.Stdin = &stream
	f.NoError(command.Run())
	f.git("reset", "--hard")
	return strings.Fields(f.git("rev-list", fmt.Sprint("--max-count=", n), "master"))
}

// commitsKept counts those of the commits that are in a follower's mirror.
func commitsKept(follower *Follower, commits []string) (kept int) {
	for _, commit := range commits {
		if follower.mirror.store.has(plumbing.NewHash(commit)) {
			kept++
		}
	}
	return kept
}

func TestOnlyTheHistoryThatARefNeedsIsFetched(t *testing.T) {
	const commits = 300
	for name, test := range map[string]struct {
		ref              func(history []string) string
		byHash           bool
		age, kept, packs int
	}{
		"a branch":               {ref: func([]string) string { return "master" }, kept: 1, packs: 1},
		"a tag":                  {ref: func([]string) string { return "v1" }, age: 100, kept: 1, packs: 1},
		"an ancestor":            {ref: func([]string) string { return "master~3" }, age: 3, kept: 4, packs: 1},
		"the commit of a branch": {ref: func(h []string) string { return h[0] }, kept: 1, packs: 1},
		"the commit of a tag":    {ref: func(h []string) string { return h[100] }, age: 100, kept: 1, packs: 1},
		"a recent commit":        {ref: func(h []string) string { return h[5] }, age: 5, kept: 16, packs: 1},
		"an older commit":        {ref: func(h []string) string { return h[20] }, age: 20, kept: 256, packs: 2},
		"parent past the depth":  {ref: func(h []string) string { return h[15] + "^" }, age: 16, kept: 256, packs: 2},
		"a commit by its hash":   {ref: func(h []string) string { return h[280] }, byHash: true, age: 280, kept: 1, packs: 1},
		"an abbreviation":        {ref: func(h []string) string { return h[0][:12] }, byHash: true, kept: commits, packs: 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			history := f.addCommits(commits)
			f.git("tag", "--annotate", "--message=release", "v1", history[100])
			f.git("config", "uploadpack.allowReachableSHA1InWant", fmt.Sprint(test.byHash))
			follower := f.follow(f.repo.URL, nil, Ref{Name: test.ref(history)})
			f.resolves(follower, history[test.age])
			listings := f.server.Listings.Load()
			f.reads(follower, fmt.Sprint(commits-1-test.age))
			f.Equal(test.kept, commitsKept(follower, history))
			f.EqualValues(test.packs, f.server.Packs.Load())
			f.Equal(listings+1, f.server.Listings.Load(), "an idle poll is one request")
		})
	}
}

func TestUnknownHashFailsAloneAndCostsNoHistory(t *testing.T) {
	f := newFixture(t)
	history := f.addCommits(40)
	f.git("config", "uploadpack.allowReachableSHA1InWant", "true")
	var followers []*Follower
	for _, name := range []string{"master", history[20], history[30], strings.Repeat("a", hashLength)} {
		followers = append(followers, f.follow(f.repo.URL, nil, Ref{Name: name}))
	}
	f.fails(followers[3], "no branch or tag has that name or such a commit")
	for i, want := range []string{"39", "19", "9"} {
		f.reads(followers[i], want)
	}
	f.Equal(3, commitsKept(followers[0], history))
}

func TestCommitOutsideTheBranchesIsFetchedByHashBesideAnAbbreviation(t *testing.T) {
	f := newFixture(t)
	f.git("config", "uploadpack.allowReachableSHA1InWant", "true")
	proposed := f.commit(rig.Files{"file": "proposed"})
	f.git("update-ref", "refs/pull/7/head", proposed)
	f.git("reset", "--hard", f.first)
	f.reads(f.follow(f.repo.URL, nil, Ref{Name: f.first[:8]}), "first")
	f.reads(f.follow(f.repo.URL, nil, Ref{Name: proposed}), "proposed")
}

func TestWholeHistoryIsFetchedAgainIfItsPackIsLost(t *testing.T) {
	for name, damage := range map[string]func(pack string) error{
		"cut short": func(pack string) error { return os.Truncate(pack+".pack", 100) },
		"removed":   func(pack string) error { return errors.Join(os.Remove(pack+".pack"), os.Remove(pack+".idx")) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			history := f.addCommits(40)
			pinned := f.follow(f.repo.URL, nil, Ref{Name: history[10][:8]})
			f.reads(pinned, "29")
			older := packsIn(pinned.mirror.store.dir)
			f.commit(rig.Files{"file": "newest"})
			f.reads(f.follow(f.repo.URL, nil, master), "newest")
			for pack := range older {
				f.NoError(damage(pack))
			}
			f.reads(f.follow(f.repo.URL, nil, Ref{Name: history[20][:8]}), "19")
		})
	}
}

func TestCommitIsSearchedForIfItsHashIsRefusedInAnotherWay(t *testing.T) {
	f := newFixture(t)
	history := f.addCommits(10)
	f.git("config", "uploadpack.allowReachableSHA1InWant", "true")
	f.server.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		body, _ := io.ReadAll(r.Body)
		if bytes.Contains(body, []byte("want "+history[5])) {
			http.Error(w, "no such tip", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		git.ServeHTTP(w, r)
	})
	f.reads(f.follow(f.repo.URL, nil, Ref{Name: history[5]}), "4")
}

func TestHistoryThatIsTooLargeFailsOnlyTheRefThatNeedsIt(t *testing.T) {
	f := newFixture(t, func(o *Options) { o.MaxSize = 1 << 20 })
	f.commit(rig.Files{"file": noise(2 << 20)})
	f.commit(rig.Files{"file": "small again"})
	branch, pinned := f.follow(f.repo.URL, nil, master), f.follow(f.repo.URL, nil, Ref{Name: f.first[:10]})
	f.fails(pinned, "larger than the limit")
	f.reads(branch, "small again")
}

// withoutCapability hides one of the server's capabilities, and keeps the length of the line.
func (f *fixture) withoutCapability(name string) {
	f.server.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		if r.Method != http.MethodGet {
			git.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		git.ServeHTTP(answer, r)
		_, _ = w.Write(bytes.Replace(answer.Body.Bytes(), []byte(" "+name+" "), []byte(" "+strings.Repeat("x", len(name))+" "), 1))
	})
}

func TestCommitBringsOnlyWhatItChanged(t *testing.T) {
	for _, hidden := range []string{"nothing", "shallow", "ofs-delta"} {
		t.Run("the server lacks "+hidden, func(t *testing.T) {
			f := newFixture(t)
			f.withoutCapability(hidden)
			text := fmt.Sprintf("%x", noise(2<<10))
			f.commit(rig.Files{"large": noise(1 << 20), "file": text})
			follower := f.follow(f.repo.URL, nil, master)
			f.reads(follower, text)
			for range 5 {
				text += "more"
				f.commit(rig.Files{"file": text})
				f.reads(follower, text)
			}
			_, size := diskUse(f.set.options.Dir)
			f.Less(size, int64(1<<20+100<<10))
			f.Len(packsIn(follower.mirror.store.dir), 6, "no fetch had to start afresh")
		})
	}
}

func TestCommitStaysReadableWhileTheMirrorIsReplaced(t *testing.T) {
	f := newFixture(t)
	follower := f.follow(f.repo.URL, nil, master)
	held := follower.Tree(f.fetch(follower))
	follower.mirror.store.markDamaged()
	f.resolves(follower, f.commit(rig.Files{"file": "second"}))
	content, err := read(held, "file")
	f.NoError(err)
	f.Equal("first", content)

	f.fetch(follower)
	f.Equal(0, commitsKept(follower, []string{f.first}))
	files, _ := diskUse(f.set.options.Dir)
	f.Equal(2, files, "one pack and its index are left")
}

// TestShallowMirrorAgreesWithGit moves branches in every way, and compares each file with the server's.
func TestShallowMirrorAgreesWithGit(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			f := newFixture(t)
			random := rand.New(rand.NewPCG(seed, 0))
			f.git("config", "uploadpack.allowReachableSHA1InWant", fmt.Sprint(seed == 1))
			// With bitmaps, git leaves out all that it believes the client to have.
			f.git("config", "repack.writeBitmaps", "true")
			commits, text := []string{f.first}, fmt.Sprintf("%x", noise(1<<10))
			names := []string{"file", "a/one", "a/b/two"}
			edit := func() rig.Files {
				return rig.Files{names[random.IntN(len(names))]: fmt.Sprint(text, random.IntN(3))}
			}
			commits = append(commits, f.commit(rig.Files{"a/one": "", "a/b/two": ""}), f.commit(edit()))
			followers := map[string]*Follower{"master": f.follow(f.repo.URL, nil, master), "master~1": f.follow(f.repo.URL, nil, Ref{Name: "master~1"})}
			for step := range 15 {
				earlier := commits[2+random.IntN(len(commits)-2)]
				switch random.IntN(6) {
				case 0:
					f.git("tag", "--annotate", "--message=kept", fmt.Sprint("v", step))
					f.git("reset", "--hard", earlier)
				case 1:
					f.git("merge", "--no-ff", "--strategy-option=theirs", "--message=merge", earlier)
				case 2:
					followers[earlier] = f.follow(f.repo.URL, nil, Ref{Name: earlier})
				case 3:
					f.git("repack", "-adq")
				default:
					commits = append(commits, f.commit(edit()))
				}
				asked := time.Now()
				for name, follower := range followers {
					commit, err := follower.Commit(t.Context(), asked)
					f.NoError(err, name)
					want := strings.Fields(f.git("rev-parse", name, name+":file", name+":a/one", name+":a/b/two"))
					f.Equal(want[0], commit.Hash.String(), name)
					for i, file := range names {
						content, err := read(follower.Tree(commit), file)
						f.NoError(err, name)
						f.Equal(want[i+1], plumbing.ComputeHash(plumbing.BlobObject, []byte(content)).String())
					}
				}
			}
		})
	}
}
