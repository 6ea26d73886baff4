package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// fetch is one look at a repository. It takes one exchange with the server, unless the refs
// need different depths of history, or a commit has to be searched for.
type fetch struct {
	mirror *mirror
	// into is the mirror's store, or a new one that is to replace it.
	into *store
	// resolved has the answers so far.
	resolved map[Ref]resolution
	// pending has the refs without an answer, and what has been tried for each.
	pending map[Ref][]approach
	// oneByOne is set once the server has refused a request for several commits by their hashes.
	oneByOne bool
}

// fetch resolves the refs. It asks for a pack only if one of them leads to something new.
// An error concerns the refs that are not in the result.
func (m *mirror) fetch(ctx context.Context, refs []Ref) (resolved map[Ref]resolution, err error) {
	f := &fetch{mirror: m, into: m.store, resolved: map[Ref]resolution{}, pending: map[Ref][]approach{}}
	for _, ref := range refs {
		f.pending[ref] = nil
	}
	defer f.finish()
	for isFirst := true; err == nil && (isFirst || len(f.pending) > 0); isFirst = false {
		err = f.exchange(ctx, isFirst)
	}
	return f.resolved, err
}

// finish puts a new store in the place of the old one, if any ref was resolved from it.
func (f *fetch) finish() {
	current := f.mirror.store
	current.dropReplaced()
	hasCommit := func(r resolution) bool { return r.commit != nil }
	switch {
	case f.into == current:
	case len(f.pending) == 0 || slices.ContainsFunc(slices.Collect(maps.Values(f.resolved)), hasCommit):
		current.replaceWith(f.into)
	default:
		f.into.discard()
	}
}

// exchange lists the refs, asks for at most one pack, and answers the refs that it can.
func (f *fetch) exchange(ctx context.Context, isFirst bool) error {
	server, err := connect(ctx, f.mirror.remote, f.mirror.options)
	if err != nil {
		return err
	}
	defer server.Close()
	advertised, err := listRefs(server)
	if err != nil {
		return server.Explain(err)
	}
	targets := f.locatePending(advertised)
	lacking := f.lacking(targets, advertised)
	// A mirror that is damaged or has grown too large is fetched from scratch into a
	// new folder. The old one serves until then.
	if isFirst && (f.into.unusable() || (len(lacking) > 0 && f.into.bloated())) {
		f.into = &store{parent: f.into.parent}
		lacking = f.lacking(targets, advertised)
	}
	// A pack that cannot be had fails only the refs that need it.
	var failure error
	if len(lacking) > 0 {
		if err := f.download(server, advertised, targets, lacking); err != nil {
			failure = transport.NoOutage(server.Explain(err))
		}
		lacking = f.lacking(targets, advertised)
	}
	for ref, found := range targets {
		if _, goesOn := lacking[ref]; goesOn {
			continue
		}
		answer, err := f.resolve(found, advertised)
		if err != nil {
			f.into.markDamaged()
			return err
		}
		f.answer(ref, answer)
	}
	return failure
}

func (f *fetch) answer(ref Ref, answer resolution) {
	f.resolved[ref] = answer
	delete(f.pending, ref)
}

// locatePending answers the refs that the server does not have, and returns the others.
func (f *fetch) locatePending(advertised *packp.AdvRefs) map[Ref]target {
	targets := map[Ref]target{}
	for ref := range f.pending {
		if found, err := locate(ref, advertised, f.mirror.remote.String()); err != nil {
			f.answer(ref, resolution{err: err})
		} else {
			targets[ref] = found
		}
	}
	return targets
}

// lacking returns the next approach for each target that is not in the store, if one is left.
func (f *fetch) lacking(targets map[Ref]target, advertised *packp.AdvRefs) map[Ref]approach {
	next := map[Ref]approach{}
	for ref, found := range targets {
		if f.into.holds(found) {
			continue
		}
		untried := slices.DeleteFunc(approachesTo(found, advertised, f.into.hasAllHistory), func(a approach) bool {
			return slices.Contains(f.pending[ref], a)
		})
		if len(untried) > 0 {
			next[ref] = untried[0]
		}
	}
	return next
}

// download takes the cheapest of the approaches that are next, for all the refs that share it. It changes lacking.
func (f *fetch) download(server uploadPack, advertised *packp.AdvRefs, targets map[Ref]target, lacking map[Ref]approach) error {
	chosen := slices.MinFunc(slices.Collect(maps.Values(lacking)), cheaperFirst)
	maps.DeleteFunc(lacking, func(_ Ref, next approach) bool { return next != chosen })
	refs := slices.Collect(maps.Keys(lacking))
	if chosen.from == fromHash && f.oneByOne {
		refs = refs[:1]
	}
	var sought []target
	for _, ref := range refs {
		sought = append(sought, targets[ref])
	}

	err := f.receive(server, advertised, chosen, chosen.wants(sought, advertised))
	_, isRefused := errors.AsType[*pktline.ErrorLine](err)
	switch {
	case err != nil && chosen.from != fromHash:
		return err
	case isRefused && len(refs) > 1:
		// The server does not say in any set form which of the commits it lacks.
		f.oneByOne = true
		return nil
	case isRefused:
		f.answer(refs[0], f.notFound(sought[0], advertised))
		delete(targets, refs[0])
		return nil
	}
	// Not every server refuses a hash in git's own way, so any other failure leads to the next approach.
	for _, ref := range refs {
		f.pending[ref] = append(f.pending[ref], chosen)
	}
	return nil
}

// receive adds the pack of one approach to the store.
func (f *fetch) receive(server uploadPack, advertised *packp.AdvRefs, by approach, wants []plumbing.Hash) error {
	request := f.into.requestFor(wants, by.depth)
	if len(request.wants) > 0 {
		pack, err := requestPack(server, advertised, request)
		if err != nil {
			return err
		}
		if err := f.into.addPack(transport.Limit(pack, f.mirror.options.MaxSize), request); err != nil {
			return err
		}
	}
	f.into.hasAllHistory = f.into.hasAllHistory || by == allHistory
	return nil
}

func (f *fetch) notFound(found target, advertised *packp.AdvRefs) resolution {
	return resolution{err: fmt.Errorf("ref %q not found in %s: no branch or tag has that name or such a commit (%s)",
		found.commit, f.mirror.remote, describeRefs(advertised))}
}

// resolve fails only if the store cannot be read.
func (f *fetch) resolve(found target, advertised *packp.AdvRefs) (resolution, error) {
	remote := f.mirror.remote
	if found.commit != "" {
		matches := f.into.commitsWithPrefix(found.commit)
		if len(matches) == 0 {
			return f.notFound(found, advertised), nil
		}
		if len(matches) > 1 {
			return resolution{err: fmt.Errorf("more than one commit of %s starts with %s: write the whole hash", remote, found.commit)}, nil
		}
		found.hash = matches[0]
	}
	commit, err := f.into.commitOf(found)
	switch {
	case errors.Is(err, errNoAncestor):
		return resolution{err: fmt.Errorf("%s in %s has no such ancestor as the ref asks for", cmp.Or(found.name, found.commit), remote)}, nil
	case errors.Is(err, errNoCommit):
		return resolution{err: fmt.Errorf("%s in %s does not point at a commit", found.name, remote)}, nil
	case err != nil:
		return resolution{}, fmt.Errorf("reading %s: %w", found.hash, err)
	}
	commit.Reference = found.name
	return resolution{commit: commit}, nil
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
