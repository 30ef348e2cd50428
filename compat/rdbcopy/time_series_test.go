package main

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/resp"
)

func TestRun_CopiesTimeSeriesAndReportsTheirRules(t *testing.T) {
	path := saveSnapshot(t, newKeyspace(t, `
		TS.ADD raw 1 0.5 LABELS zone east
		TS.CREATE total
		TS.CREATERULE raw total AGGREGATION sum 10`))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	server := resp.NewServer(newKeyspace(t, ""))
	go func() { _ = server.Serve(listener) }()

	output, err := runCopy(t, options{path: path, url: "redis://" + listener.Addr().String()})
	require.NoError(t, err)
	require.Contains(t, output, "Leaving out 1 compaction rules")
	require.Contains(t, output, "Verified 2 keys")
}
