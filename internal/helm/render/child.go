package render

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/helmoperator/helm-operator/internal/base/redact"
)

const (
	// childVariable is set in a child's environment, to the bytes of memory that it may use.
	childVariable = "HELM_OPERATOR_RENDER_CHILD"
	// repliesFD is the file on which a child replies. Standard output would not do: the
	// init function of any package in the program may print there.
	repliesFD = 3
)

// init turns the process into a child, if it was started as one, and then never returns.
// Doing so here, and not in main, makes it work in every program that can render,
// including test binaries and programs that import the operator's packages.
func init() {
	memory, err := strconv.ParseInt(os.Getenv(childVariable), 10, 64)
	if err != nil {
		return
	}
	// A terminal or an init system signals the whole process group. The parent may
	// still want a result while it shuts down.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	c := &child{replies: os.NewFile(repliesFD, "replies"), messages: make(chan []byte, 1), charts: map[string][]byte{}, memory: limitMemory(memory)}
	log.SetFlags(0)
	log.SetOutput(&c.warnings)
	go c.serve()
	c.listen(os.Stdin)
	os.Exit(0)
}

// child is the state of a child process.
type child struct {
	replies  io.Writer
	messages chan []byte
	// charts holds charts still encoded, so that no job can change one for the next.
	charts   map[string][]byte
	memory   *memoryWatch
	warnings warnings
}

// listen returns when the parent's end of the pipe is closed, which the kernel does
// however the parent ends. It keeps reading during a job, so as to notice that at once.
func (c *child) listen(pipe io.Reader) {
	buffered := bufio.NewReader(pipe)
	for {
		message, err := receive(buffered, math.MaxInt)
		if err != nil {
			return
		}
		c.messages <- message
	}
}

func (c *child) serve() {
	c.send(reply{})
	for {
		message := <-c.messages
		c.memory.start()
		c.send(c.answer(message))
		c.memory.stop()
	}
}

func (c *child) send(r reply) {
	if err := send(c.replies, r); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// answer does one job.
func (c *child) answer(message []byte) reply {
	ctx := redact.Attach(context.Background())
	answer, err := c.work(ctx, message)
	if err != nil {
		answer.Error = shorten(err.Error())
	}
	answer.Secrets, answer.Warnings = redact.From(ctx).Known(), c.warnings.take()
	return answer
}

func (c *child) work(ctx context.Context, message []byte) (answer reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	var j job
	if err := decoding.Unmarshal(message, &j); err != nil {
		return answer, err
	}
	in, processed, err := c.prepare(j)
	if err != nil {
		return answer, err
	}
	if j.Revision == nil {
		answer.MissingDocuments, err = checkValues(processed, in.Values, j.Documents)
		return answer, err
	}
	if j.Revision.hasIntegers() {
		convertWholeNumbers(in.Values)
	}
	answer.Result, err = processed.render(ctx, in, *j.Revision, c.lookup)
	return answer, err
}

// prepare repeats what Resolve did in the parent. Its result cannot be sent instead:
// it depends on the values, so every release would need its own copy of the chart.
func (c *child) prepare(j job) (in inputs, _ processedChart, err error) {
	if j.ForgetCharts {
		clear(c.charts)
	}
	if j.Chart != nil {
		c.charts[j.ChartKey] = j.Chart
	}
	var data chartData
	if err := decoding.Unmarshal(c.charts[j.ChartKey], &data); err != nil {
		return in, nil, err
	}
	if err := decoding.Unmarshal(j.Inputs, &in); err != nil {
		return in, nil, err
	}
	processed, err := in.process(data.chart())
	// The parent has logged these already.
	c.warnings.take()
	return in, processed, err
}

// lookup asks the parent.
func (c *child) lookup(query lookupQuery) (map[string]any, error) {
	c.send(reply{Lookup: &query})
	var answer lookupAnswer
	err := decoding.Unmarshal(<-c.messages, &answer)
	if answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return answer.Found, err
}

// shorten cuts the middle out of a huge message. Each end is longer than any Secret, so
// the parent still recognises a secret in the part of the message that it shows.
func shorten(message string) string {
	const end = 2 << 20
	if len(message) <= 2*end {
		return message
	}
	return message[:end] + " [...] " + message[len(message)-end:]
}

// warnings collects what Helm logs during a job, up to a total size.
type warnings struct {
	lines []string
	size  int
}

func (w *warnings) Write(line []byte) (int, error) {
	const most = 64 << 10
	if w.size+len(line) <= most {
		w.lines, w.size = append(w.lines, string(line)), w.size+len(line)
	}
	return len(line), nil
}

func (w *warnings) take() []string {
	lines := w.lines
	*w = warnings{}
	return lines
}
