package resp

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func TestConfig_ListCompressDepthAppliesToNewLists(t *testing.T) {
	s, elements := newServer(t, keyspace.Options{}), strings.Repeat(" "+strings.Repeat("x", 1000), 50)
	newClient(t, s).expect(`
		CONFIG GET list-compress-depth => ["list-compress-depth", "1"]
		RPUSH on` + elements + ` => 50
		CONFIG SET list-compress-depth -1 => error: ERR CONFIG SET failed (possibly related to argument 'list-compress-depth') - argument must be between 0 and 2147483647 inclusive
		CONFIG SET list-compress-depth 0 => "OK"
		CONFIG GET list-compress-depth => ["list-compress-depth", "0"]
		RPUSH off` + elements + ` => 50`)
	for key, expected := range map[string]object.Layout{"on": object.LayoutCompressed, "off": object.LayoutPlain} {
		usage, _ := s.db.Key(key).Memory()
		assert.Equal(t, expected, usage.Layout, key)
	}
}
