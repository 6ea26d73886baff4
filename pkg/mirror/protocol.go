package mirror

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// maxListing is about half a million refs.
const maxListing = 32 << 20

// uploadPack carries the bytes of one exchange with git-upload-pack: a listing
// of refs, then at most one pack. go-git reads and writes them, but its own
// transports are not used: they hide a server's multi_ack, and cannot be
// stopped during an SSH handshake.
type uploadPack interface {
	listing() (io.Reader, error)
	ask(request []byte) (io.Reader, error)
	// Explain puts the real cause in place of a broken read.
	Explain(error) error
	Close()
}

func connect(ctx context.Context, remote Remote, options Options) (uploadPack, error) {
	if remote.url.Scheme == "ssh" {
		return connectSSH(ctx, remote, options)
	}
	return connectHTTP(ctx, remote, options)
}

func listRefs(server uploadPack) (*packp.AdvRefs, error) {
	listing, err := server.listing()
	if err != nil {
		return nil, err
	}
	advertised := packp.NewAdvRefs()
	err = advertised.Decode(transport.Limit(listing, maxListing))
	if _, garbled := errors.AsType[*packp.ErrUnexpectedData](err); garbled || errors.Is(err, pktline.ErrInvalidPktLen) {
		return nil, errors.New("the answer is not git's protocol: check that the URL is the one to clone, and that the repository uses SHA-1")
	}
	if err != nil && !errors.Is(err, packp.ErrEmptyAdvRefs) {
		return nil, err
	}
	return advertised, nil
}

// packRequest asks for the wants, each with depth commits of its history. The haves are what
// the mirror has already: with their whole history if depth is unlimited, and otherwise without any.
type packRequest struct {
	wants, haves []plumbing.Hash
	depth        int
}

// requestPack names all that it has in one go and says "done" at once. With no
// rounds of negotiation, multi_ack changes only how many ACKs come first.
func requestPack(server uploadPack, advertised *packp.AdvRefs, asked packRequest) (io.Reader, error) {
	request := packp.NewUploadPackRequestFromCapabilities(advertised.Capabilities)
	request.Wants, request.Haves = slices.Clone(asked.wants), slices.Clone(asked.haves)
	if asked.depth != unlimited {
		request.Depth, request.Shallows = packp.DepthCommits(asked.depth), slices.Clone(asked.haves)
		if err := request.Capabilities.Set(capability.Shallow); err != nil {
			return nil, err
		}
	}
	var encoded bytes.Buffer
	if err := errors.Join(
		request.UploadRequest.Encode(&encoded), request.UploadHaves.Encode(&encoded, false), pktline.NewEncoder(&encoded).EncodeString("done\n"),
	); err != nil {
		return nil, err
	}
	answer, err := server.ask(encoded.Bytes())
	if err != nil {
		return nil, err
	}
	response := packp.NewUploadPackResponse(request)
	if err := response.Decode(io.NopCloser(answer)); err != nil {
		return nil, err
	}
	switch {
	case request.Capabilities.Supports(capability.Sideband64k):
		return sideband.NewDemuxer(sideband.Sideband64k, response), nil
	case request.Capabilities.Supports(capability.Sideband):
		return sideband.NewDemuxer(sideband.Sideband, response), nil
	}
	return response, nil
}
