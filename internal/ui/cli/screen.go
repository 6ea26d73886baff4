package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"
	"github.com/mitchellh/go-wordwrap"
	"golang.org/x/term"

	"github.com/helmoperator/helm-operator/internal/base/redact"
)

type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
)

// screen is an output, and what it can show.
type screen struct {
	io.Writer
	// width is zero for a file or a pipe, where nothing is wrapped or cut.
	width    int
	coloured bool
}

func newScreen(file *os.File) *screen {
	width, _, err := term.GetSize(int(file.Fd()))
	return &screen{Writer: file, width: width, coloured: err == nil && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (s *screen) printf(format string, args ...any) { fmt.Fprintf(s, format, args...) }

func (s *screen) paint(c colour, text string) string {
	if !s.coloured || c == plain {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// showProgress replaces the last line of a terminal. The empty text clears it.
func (s *screen) showProgress(text string) {
	if s.coloured {
		s.printf("\r\x1b[K%s", text)
	}
}

// narrowest is the least width to which text is wrapped, however narrow the terminal is.
const narrowest = 20

// hang prints text after a label with a hanging indent, so that its lines start in one column.
func (s *screen) hang(label string, c colour, text string) {
	text = redact.Presentable(text)
	if s.width > 0 {
		text = wordwrap.WrapString(text, uint(max(s.width-len(label), narrowest)))
	}
	for line := range strings.SplitSeq(text, "\n") {
		s.printf("%s%s\n", label, s.paint(c, line))
		label = strings.Repeat(" ", len(label))
	}
}

// clip makes one line of text that fits after so many columns.
func (s *screen) clip(used int, text string) string {
	text = strings.Join(strings.Fields(redact.Presentable(text)), " ")
	if s.width == 0 {
		return text
	}
	return runewidth.Truncate(text, max(s.width-used, 3), "...")
}

// interruptible lets Ctrl-C end a wait for input. It does not touch in before its own first
// Read, so a command that needs no input leaves standard input alone.
func interruptible(ctx context.Context, in io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	return lazyReader{reader, sync.OnceFunc(func() {
		go func() {
			_, err := io.Copy(writer, in)
			writer.CloseWithError(err)
		}()
	})}
}

type lazyReader struct {
	from  io.Reader
	start func()
}

func (r lazyReader) Read(into []byte) (int, error) {
	r.start()
	return r.from.Read(into)
}
