package election

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

const (
	// PresenceLease is the Lease in which processes without an election find each other.
	PresenceLease = "helm-operator-processes"
	// presenceKey is both the label of that Lease and the annotation with its register.
	presenceKey = "helm.fluxcd.io/processes"

	// firstAnswerTime is how long a starting process waits for the one in the Lease to
	// answer, before it takes that one for dead. A process that has answered once gets
	// leaseDuration, so that a restart of the API server does not unseat it.
	firstAnswerTime = 3 * time.Second
	lookPause       = 250 * time.Millisecond
	// askPause lies between a standby's questions to a process that answers them.
	askPause = 2 * time.Second
	// leaveTime bounds the last write, so that a stop does not wait for an absent server.
	leaveTime = 2 * time.Second
)

// ErrReplaced ends the work of a process that another took for dead.
var ErrReplaced = errors.New("another helm-operator has taken over while this one did not answer, so this one stops: run only one, or give all --leader-elect")

// Presence keeps processes that run without an election from acting on the same
// HelmReleases. Nothing is renewed, so one that is alone makes no requests: a newcomer
// asks in a Lease whether the process named there still runs, and that one, which
// watches the Lease, answers. Unlike an Election it does not fence writes.
type Presence struct {
	// Namespace is that of the HelmReleases, or "" for all.
	Namespace string
	// Identity is shared by no other running process.
	Identity string
	Logger   log.Logger
	// OnStandby is called once another process has been found at work.
	OnStandby func()

	leases         coordinationclient.LeaseInterface
	leaseNamespace string
	// asked is set once another process has asked whether this one still runs.
	asked bool
}

// NewPresence prepares a Presence whose Lease is in the given namespace. It sends no request.
func NewPresence(config *rest.Config, leaseNamespace string) (*Presence, error) {
	// With a client of its own, an answer never queues behind the operator's work.
	config = rest.CopyConfig(config)
	config.Timeout, config.RateLimiter, config.QPS, config.UserAgent = 0, nil, -1, cluster.FieldManager
	client, err := coordinationclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Presence{leases: client.Leases(leaseNamespace), leaseNamespace: leaseNamespace}, nil
}

// Run stands by while another process is at work, until ctx ends. It then calls lead,
// whose context ends if this process is replaced.
func (p *Presence) Run(ctx context.Context, lead func(term context.Context) error) error {
	defer p.leave(ctx)
	switch err := p.standBy(ctx); {
	case errors.Is(err, context.Canceled):
		return nil
	case err != nil:
		return err
	}
	term, end := context.WithCancelCause(context.WithoutCancel(ctx))
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		end(p.keepAnswering(term))
	}()
	err := lead(term)
	end(nil)
	<-answered
	if errors.Is(context.Cause(term), ErrReplaced) {
		return ErrReplaced
	}
	return err
}

func (p *Presence) standBy(ctx context.Context) error {
	answerTime, reported := firstAnswerTime, ""
	for ctx.Err() == nil {
		rival, err := p.enter(ctx, answerTime)
		switch {
		case err == nil && rival == "":
			return nil
		case apierrors.IsForbidden(err) && reported == "":
			return fmt.Errorf("grant the operator's account get, list, watch, create and update on leases in namespace %s: %w", p.leaseNamespace, err)
		case err != nil && !cluster.IsReadOutage(err) && reported == "":
			return fmt.Errorf("writing the Lease %s/%s: %w", p.leaseNamespace, PresenceLease, err)
		case err == nil && rival != reported:
			_ = level.Warn(p.Logger).Log("msg", "another helm-operator is already running for these HelmReleases, so this one stands by until it stops: "+
				"run only one, or give all --leader-elect", "other", rival)
			answerTime, reported = leaseDuration, rival
			p.OnStandby()
		}
		pause(ctx, askPause)
	}
	return ctx.Err()
}

// enter puts this process into the register, or returns a rival that has shown that it runs.
func (p *Presence) enter(ctx context.Context, answerTime time.Duration) (rival string, err error) {
	var (
		asked   register
		askedAt time.Time
	)
	for ctx.Err() == nil {
		var entered bool
		overdue := time.Since(askedAt) > answerTime
		written, err := p.update(ctx, func(stored register) (changed register) {
			if own := stored[p.Namespace]; own.Process == p.Identity && own.Asked != "" {
				p.asked = true
			}
			rival, entered = stored.answerer(p.Namespace, p.Identity, asked), false
			if rival != "" {
				return stored
			}
			var unanswered register
			if overdue {
				unanswered = asked
			}
			changed, entered = stored.enter(p.Namespace, p.Identity, unanswered, rand.Text())
			return changed
		})
		if err != nil || entered || rival != "" {
			return rival, err
		}
		if asked == nil || overdue {
			asked, askedAt = written, time.Now()
		}
		pause(ctx, lookPause)
	}
	return "", ctx.Err()
}

// keepAnswering returns ErrReplaced, or nil once ctx has ended.
func (p *Presence) keepAnswering(ctx context.Context) error {
	changed := make(chan struct{}, 1)
	wake := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	watch := cluster.NewWatch("the Lease "+PresenceLease, &coordinationv1.Lease{}, p.leases, presenceKey, func(*coordinationv1.Lease) {})
	watch.OnChange(func(_, after *coordinationv1.Lease) {
		if after == nil || decodeRegister(after.Annotations[presenceKey])[p.Namespace] != (entry{Process: p.Identity}) {
			wake()
		}
	})
	go watch.Run(ctx)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		}
		// Entering again answers a question and mends a deleted Lease. Another's name
		// there is asked first, since a restore of etcd can bring back one that is long gone.
		rival, err := p.enter(ctx, firstAnswerTime)
		if err != nil {
			pause(ctx, askPause)
			wake()
		} else if rival != "" {
			return ErrReplaced
		}
	}
}

// leave removes this process's entry, so that a standby need not wait for an answer that
// will not come. A failure costs only that wait. If no process has asked, the entry
// stays, so that a restart needs no write.
func (p *Presence) leave(ctx context.Context) {
	if !p.asked {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTime)
	defer cancel()
	_, _ = p.update(ctx, func(stored register) register { return stored.without(p.Identity) })
}

// update stores what change makes of the register, on the condition that nobody has
// written in between, and returns it.
func (p *Presence) update(ctx context.Context, change func(register) register) (changed register, err error) {
	ctx, cancel := context.WithTimeout(ctx, termLength)
	defer cancel()
	backoff := retry.DefaultRetry
	backoff.Steps, backoff.Jitter = 50, 5
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(backoff, lostRace, func() error {
		lease, err := p.leases.Get(ctx, PresenceLease, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: PresenceLease}}
		} else if err != nil {
			return err
		}
		stored := decodeRegister(lease.Annotations[presenceKey])
		changed = change(stored)
		if maps.Equal(changed, stored) && (len(stored) == 0 || lease.Labels[presenceKey] != "") {
			return nil
		}
		return p.write(ctx, lease, changed)
	})
	return changed, err
}

func (p *Presence) write(ctx context.Context, lease *coordinationv1.Lease, changed register) (err error) {
	encoded, _ := json.Marshal(changed) // Strings always encode.
	metav1.SetMetaDataLabel(&lease.ObjectMeta, presenceKey, "true")
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, presenceKey, string(encoded))
	if lease.ResourceVersion == "" {
		_, err = p.leases.Create(ctx, lease, metav1.CreateOptions{})
	} else {
		_, err = p.leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	return err
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
