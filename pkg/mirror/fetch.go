package mirror

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/helmoperator/helm-operator/internal/stall"
)

// client opens conversations with one remote.
type client interface {
	// open connects. The session reports all data that it receives to progress.
	open(ctx context.Context, progress *stall.Watchdog) (session, error)
	close()
}

// session is one conversation with git-upload-pack: a listing of refs, then
// at most one pack.
type session interface {
	AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error)
	UploadPack(context.Context, *packp.UploadPackRequest) (*packp.UploadPackResponse, error)
	io.Closer
}

// fetch resolves refs in place. It lists the remote's refs once, and asks for
// a pack only if a ref in use leads to something new. An error concerns all refs.
func (m *mirror) fetch(ctx context.Context, client client, refs map[Ref]resolution) error {
	ctx, watchdog := stall.Watch(ctx, m.options.Timeout)
	defer watchdog.Stop()
	conversation, err := client.open(ctx, watchdog)
	if err != nil {
		return watchdog.Explain(err)
	}
	defer conversation.Close()
	advertised, err := conversation.AdvertisedReferencesContext(ctx)
	if err != nil {
		return watchdog.Explain(explainListing(err))
	}

	targets := map[Ref]target{}
	for ref := range refs {
		if found, err := locate(ref, advertised, m.remote.String()); err != nil {
			refs[ref] = resolution{err: err}
		} else {
			targets[ref] = found
		}
	}
	m.store.discardIfDamaged()
	if wants := m.missing(targets, advertised); len(wants) > 0 {
		if err := m.download(ctx, conversation, advertised, wants); err != nil {
			return watchdog.Explain(err)
		}
	}
	for ref, found := range targets {
		refs[ref] = m.resolve(found, advertised)
	}
	return nil
}

// missing lists the objects to ask for.
func (m *mirror) missing(targets map[Ref]target, advertised *packp.AdvRefs) []plumbing.Hash {
	var wants []plumbing.Hash
	for _, found := range targets {
		if found.commit == "" {
			wants = append(wants, found.hash)
		} else if len(m.store.commitsWithPrefix(found.commit)) == 0 {
			// Not every server hands out a commit by its hash, but all of them
			// hand out the history that holds it.
			wants = append(wants, allTips(advertised)...)
		}
	}
	plumbing.HashesSort(wants)
	return slices.DeleteFunc(slices.Compact(wants), m.store.has)
}

func (m *mirror) download(ctx context.Context, conversation session, advertised *packp.AdvRefs, wants []plumbing.Hash) error {
	request := packp.NewUploadPackRequestFromCapabilities(advertised.Capabilities)
	request.Wants, request.Haves = wants, m.store.recentTips()
	response, err := conversation.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	defer response.Close()
	return m.store.addPack(packOf(response, request.Capabilities), wants)
}

// packOf separates the pack from the progress messages around it.
func packOf(response io.Reader, agreed *capability.List) io.Reader {
	switch {
	case agreed.Supports(capability.Sideband64k):
		return sideband.NewDemuxer(sideband.Sideband64k, response)
	case agreed.Supports(capability.Sideband):
		return sideband.NewDemuxer(sideband.Sideband, response)
	}
	return response
}

func (m *mirror) resolve(found target, advertised *packp.AdvRefs) resolution {
	if found.commit != "" {
		matches := m.store.commitsWithPrefix(found.commit)
		if len(matches) == 0 {
			return resolution{err: fmt.Errorf("ref %q not found in %s: no branch or tag has that name or such a commit (%s)",
				found.commit, m.remote, describeRefs(advertised))}
		}
		if len(matches) > 1 {
			return resolution{err: fmt.Errorf("more than one commit of %s starts with %s: write the whole hash", m.remote, found.commit)}
		}
		found.hash = matches[0]
	}
	commit, err := m.store.commit(found.hash)
	if errors.Is(err, errNoCommit) {
		return resolution{err: fmt.Errorf("%s in %s does not point at a commit", found.name, m.remote)}
	} else if err != nil {
		// The next poll starts afresh. Doing so at once could go on for ever,
		// if it is the server's copy that is broken.
		m.store.markDamaged()
		return resolution{err: fmt.Errorf("reading %s from %s: %w", found.hash, m.remote, err)}
	}
	commit.Reference = found.name
	return resolution{commit: commit}
}

// damaged has the mirror made afresh, since it could not read what it holds.
// The cause is not wrapped: a pack file that is gone must not pass for a file
// that the commit does not have.
func (m *mirror) damaged(cause error) error {
	if m.store.markDamaged() {
		m.refreshSoon()
	}
	return fmt.Errorf("the mirror of %s is unreadable and will be fetched again: %s", m.remote, cause.Error())
}
