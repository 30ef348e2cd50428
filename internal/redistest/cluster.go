package redistest

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	loopbackHost = "127.0.0.1"
	slotCount    = 16384
)

// A ClusterNode is one primary of a cluster. It also listens on a loopback port.
type ClusterNode struct {
	*Server
	Address string // host and port

	port, busPort string
}

// StartCluster is [Start] for nodeCount primaries that share the slots equally. It returns
// once every node serves its slots and knows the others.
func StartCluster(tb testing.TB, binary Binary, nodeCount int) []ClusterNode {
	tb.Helper()
	nodes := make([]ClusterNode, nodeCount)
	for i := range nodes {
		nodes[i] = startClusterNode(tb, binary)
		nodes[i].runClusterCommand(tb, "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
		nodes[i].runClusterCommand(tb, "ADDSLOTSRANGE", strconv.Itoa(i*slotCount/nodeCount), strconv.Itoa((i+1)*slotCount/nodeCount-1))
		for _, other := range nodes[:i] {
			nodes[i].runClusterCommand(tb, "MEET", loopbackHost, other.port, other.busPort)
		}
	}
	deadline := time.Now().Add(startTimeout)
	for _, node := range nodes {
		for {
			info := node.runClusterCommand(tb, "INFO")
			if strings.Contains(info, "cluster_state:ok") && strings.Contains(info, fmt.Sprintf("cluster_size:%d\r", nodeCount)) {
				break
			}
			if time.Now().After(deadline) {
				tb.Fatalf("the cluster is not ready after %v: %s", startTimeout, info)
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
	return nodes
}

// startClusterNode retries, because another process may take a free port first.
func startClusterNode(tb testing.TB, binary Binary) ClusterNode {
	const maxAttempts = 5
	for attempt := 1; ; attempt++ {
		port, busPort := findFreePort(tb), findFreePort(tb)
		server, err := Launch(tb.Context(), binary.getPath(tb),
			"--bind", loopbackHost, "--port", port, "--cluster-port", busPort, "--cluster-enabled", "yes")
		if err == nil {
			tb.Cleanup(server.Stop)
			return ClusterNode{server, net.JoinHostPort(loopbackHost, port), port, busPort}
		}
		if attempt == maxAttempts {
			tb.Fatalf("%s: %v", binary, err)
		}
	}
}

func findFreePort(tb testing.TB) string {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopbackHost, "0"))
	if err != nil {
		tb.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func (n ClusterNode) runClusterCommand(tb testing.TB, arguments ...string) string {
	conn, err := n.Dial()
	if err != nil {
		tb.Fatal(err)
	}
	defer conn.Close()
	reply, err := conn.Do(append([]string{"CLUSTER"}, arguments...)...)
	if err != nil || reply.Kind == Error {
		tb.Fatalf("CLUSTER %q: reply %q, error %v", arguments, reply.Text, err)
	}
	return reply.Text
}
