package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/git"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// fetch fills in the resolution of each ref. It lists the remote's refs once, and asks for
// a pack only if a ref in use leads to something new. An error concerns all refs.
func (m *mirror) fetch(ctx context.Context, refs map[Ref]resolution) error {
	server, err := connect(ctx, m.remote, m.options)
	if err != nil {
		return err
	}
	defer server.Close()
	advertised, err := listRefs(server)
	if err != nil {
		return server.Explain(err)
	}
	targets := map[Ref]target{}
	for ref := range refs {
		if found, err := locate(ref, advertised, m.remote.String()); err != nil {
			refs[ref] = resolution{err: err}
		} else {
			targets[ref] = found
		}
	}
	if err := m.download(server, advertised, targets); err != nil {
		return transport.NoOutage(server.Explain(err))
	}
	for ref, found := range targets {
		refs[ref], err = m.resolve(found, advertised)
		if err != nil {
			m.store.markDamaged()
			return err
		}
	}
	return nil
}

// download fetches the objects that the targets need. A mirror that is damaged or has
// grown too large is fetched from scratch into a new folder. The old one serves until then.
func (m *mirror) download(server uploadPack, advertised *packp.AdvRefs, targets map[Ref]target) error {
	wants, haves := missing(m.store, targets, advertised), m.store.recentTips()
	afresh := m.store.unusable() || (len(wants) > 0 && m.store.bloated())
	if afresh {
		wants, haves = missing(&store{}, targets, advertised), nil
	}
	if len(wants) == 0 {
		return nil
	}
	pack, err := requestPack(server, advertised, wants, haves)
	if err != nil {
		return err
	}
	return m.store.addPack(transport.Limit(pack, m.options.MaxSize), wants, afresh)
}

// missing lists the objects to ask for.
func missing(have *store, targets map[Ref]target, advertised *packp.AdvRefs) []plumbing.Hash {
	var wants []plumbing.Hash
	for _, found := range targets {
		if found.commit == "" {
			wants = append(wants, found.hash)
		} else if len(have.commitsWithPrefix(found.commit)) == 0 {
			// Not every server hands out a commit by its hash, but all of them
			// hand out the history that holds it.
			wants = append(wants, allTips(advertised)...)
		}
	}
	plumbing.HashesSort(wants)
	return slices.DeleteFunc(slices.Compact(wants), have.has)
}

// resolve fails only if the mirror cannot be read.
func (m *mirror) resolve(found target, advertised *packp.AdvRefs) (resolution, error) {
	if found.commit != "" {
		matches := m.store.commitsWithPrefix(found.commit)
		if len(matches) == 0 {
			return resolution{err: fmt.Errorf("ref %q not found in %s: no branch or tag has that name or such a commit (%s)",
				found.commit, m.remote, describeRefs(advertised))}, nil
		}
		if len(matches) > 1 {
			return resolution{err: fmt.Errorf("more than one commit of %s starts with %s: write the whole hash", m.remote, found.commit)}, nil
		}
		found.hash = matches[0]
	}
	commit, err := m.commitOf(found)
	switch {
	case errors.Is(err, errNoAncestor):
		return resolution{err: fmt.Errorf("%s in %s has no such ancestor as the ref asks for", cmp.Or(found.name, found.commit), m.remote)}, nil
	case errors.Is(err, errNoCommit):
		return resolution{err: fmt.Errorf("%s in %s does not point at a commit", found.name, m.remote)}, nil
	case err != nil:
		return resolution{}, fmt.Errorf("reading %s: %w", found.hash, err)
	}
	commit.Reference = found.name
	return resolution{commit: commit}, nil
}

// commitOf reads a target's commit. An ancestor comes without the tag that led
// there, whose signature was given for another commit.
func (m *mirror) commitOf(found target) (*git.Commit, error) {
	commit, err := m.store.commit(found.hash)
	if err != nil || len(found.parents) == 0 {
		return commit, err
	}
	ancestor, err := m.store.ancestor(plumbing.NewHash(commit.Hash.String()), found.parents)
	if err != nil {
		return nil, err
	}
	return m.store.commit(ancestor)
}

// damaged schedules a fetch from scratch, because the mirror could not read its own data.
// The cause is not wrapped: fs.ErrNotExist for a missing pack file would be taken to mean
// that the commit lacks the file that was asked for.
func (m *mirror) damaged(cause error) error {
	if m.store.markDamaged() {
		m.refreshSoon()
	}
	return fmt.Errorf("the mirror of %s is unreadable and will be fetched again: %s", m.remote, cause.Error())
}
