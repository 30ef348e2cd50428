package resp

import (
	"testing"

	"github.com/minium/minium/keyspace"
)

func TestServer_ParsesEdgeCaseArguments(t *testing.T) {
	newClient(t, newServer(t, keyspace.Options{})).expect(`
		SCAN -0 => ["0", []]
		SCAN " +00" => ["0", []]
		SCAN -1 => error: ERR invalid cursor
		SCAN -+0 => error: ERR invalid cursor
		HSETEX h FNX EX 5 FIELDS => error: ERR wrong number of arguments for 'hsetex' command
		INCREX n BYFLOAT 1 UBOUND -inf => error: ERR LBOUND can't be greater than UBOUND
		INCREX n BYFLOAT 1 LBOUND inf => error: ERR LBOUND can't be greater than UBOUND
		INCREX n BYFLOAT 1 LBOUND -inf => ["1", "1"]
		INCREX n BYFLOAT 1 UBOUND inf => ["2", "1"]
		INCREX n BYFLOAT 1 UBOUND "" => error: ERR UBOUND is not a valid float
		EXPIRE n 1 "a\x00b" => error: ERR Unsupported option a`)
}
