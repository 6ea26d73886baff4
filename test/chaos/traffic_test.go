//go:build linux

package chaos

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/procfs"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/test/rig"
)

// process is one run of one replica.
type process struct {
	shard string
	pid   int
}

// userAgent names the process in the audit log. The API server takes the field manager from the part before the slash.
func (p process) userAgent() string {
	return fmt.Sprintf("%s/%s %d", cluster.FieldManager, p.shard, p.pid)
}

func processOf(userAgent string) (p process, isOperator bool) {
	_, err := fmt.Sscanf(userAgent, cluster.FieldManager+"/%s %d", &p.shard, &p.pid)
	return p, err == nil
}

// request is one of an operator's, other than a watch.
type request struct {
	from process
	// isWork is set for a write that is neither an Event nor a part of the election.
	isWork, isElection bool
}

// traffic sees the requests that pass both proxies, and lets one fault at a time decide their fate.
type traffic struct {
	// senders has the process of each connection, by the proxy's end of it.
	senders sync.Map

	mu    sync.Mutex
	fault func(request) rig.Fate
	// leaders has, for each shard, the last process that was let through to write its election's Lease.
	leaders map[string]process
}

func newTraffic() *traffic { return &traffic{leaders: map[string]process{}} }

// intercept has fn decide from now on. It may block. Nil lets everything pass.
func (t *traffic) intercept(fn func(request) rig.Fate) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fault = fn
}

func (t *traffic) leaderOf(shard string) process {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.leaders[shard]
}

func (t *traffic) judge(r *http.Request) rig.Fate {
	from, found := t.sender(r)
	if !found {
		// Its process has just ended.
		return rig.Refuse
	}
	r.Header.Set("User-Agent", from.userAgent())
	isElection, isWrite := strings.Contains(r.URL.Path, "/leases/helm-operator-"), r.Method != http.MethodGet
	t.mu.Lock()
	fault := t.fault
	t.mu.Unlock()
	fate := rig.Forward
	if fault != nil && r.URL.Query().Get("watch") != "true" {
		fate = fault(request{from, isWrite && !isElection && !strings.Contains(r.URL.Path, "/events"), isElection})
	}
	if isElection && isWrite && fate == rig.Forward && r.Context().Err() == nil {
		t.mu.Lock()
		t.leaders[from.shard] = from
		t.mu.Unlock()
	}
	return fate
}

// sender finds the child of this process that has the other end of a request's connection.
// All replicas use one kubeconfig for the remote cluster, so nothing in the request tells.
func (t *traffic) sender(r *http.Request) (process, bool) {
	// Each connection has an address value of its own.
	connection := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if known, found := t.senders.Load(connection); found {
		return known.(process), true
	}
	socket := socketBetween(netip.MustParseAddrPort(r.RemoteAddr).Port(), uint16(connection.Port))
	for _, child := range childrenOf(os.Getpid()) {
		// Any process may end between two of these reads.
		args, _ := child.CmdLine()
		flag := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, shardFlag) })
		if flag < 0 {
			continue
		}
		if files, _ := child.FileDescriptorTargets(); slices.Contains(files, socket) {
			from := process{strings.TrimPrefix(args[flag], shardFlag), child.PID}
			t.senders.Store(connection, from)
			return from, true
		}
	}
	return process{}, false
}

// socketBetween returns the name under which a process has the socket among its files.
func socketBetween(ownPort, otherPort uint16) string {
	proc, _ := procfs.NewDefaultFS()
	// The kernel's table can skip a line if it changes while it is read.
	for range 3 {
		sockets, _ := proc.NetTCP() //nolint:staticcheck // It is slow for a large table, and is read once for each connection.
		for _, each := range sockets {
			if each.LocalPort == uint64(ownPort) && each.RemPort == uint64(otherPort) {
				return fmt.Sprintf("socket:[%d]", each.Inode)
			}
		}
	}
	return "no socket"
}

func childrenOf(parent int) []procfs.Proc {
	all, _ := procfs.AllProcs()
	return slices.DeleteFunc(all, func(each procfs.Proc) bool {
		stat, err := each.Stat()
		return err != nil || stat.PPID != parent
	})
}
