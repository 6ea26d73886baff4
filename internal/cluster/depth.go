package cluster

import (
	"io"
	"net/http"
)

// maxDepth is far beyond what values may have, and far below the 10,000 levels at
// which Go's decoder gives up on a whole list or watch. The API server stores an
// object that is just under those.
const maxDepth = 1000

// shallow is a transport whose JSON answers have 0 in place of anything deeper.
type shallow struct{ next http.RoundTripper }

func (s shallow) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.next.RoundTrip(request)
	if err == nil {
		response.Body = &depthLimiter{ReadCloser: response.Body}
	}
	return response, err
}

// depthLimiter rewrites in place, so that it holds no byte of a watch back. A list
// or map that is too deep becomes a 0 and spaces.
type depthLimiter struct {
	io.ReadCloser
	depth             int
	inString, escaped bool
}

func (d *depthLimiter) Read(buffer []byte) (int, error) {
	n, err := d.ReadCloser.Read(buffer)
	for i, char := range buffer[:n] {
		before := d.depth
		d.see(char)
		if before > maxDepth {
			buffer[i] = ' '
		} else if d.depth > maxDepth {
			buffer[i] = '0'
		}
	}
	return n, err
}

func (d *depthLimiter) see(char byte) {
	switch {
	case d.escaped:
		d.escaped = false
	case d.inString:
		d.inString, d.escaped = char != '"', char == '\\'
	case char == '"':
		d.inString = true
	case char == '{' || char == '[':
		d.depth++
	case char == '}' || char == ']':
		d.depth--
	}
}
