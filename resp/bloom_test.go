package resp

import (
	"testing"

	"github.com/minium/minium/keyspace"
)

// Redis has these commands only in a module, so they have no transcript.
func TestBloomCommands(t *testing.T) {
	newClient(t, newServer(t, keyspace.Options{})).expect(`
		BF.EXISTS f a => 0
		BF.CARD f => 0
		BF.INFO f => error: ERR not found
		BF.ADD f a => 1
		BF.MADD f a b => [0, 1]
		BF.MEXISTS f b c => [1, 0]
		BF.CARD f => 2
		BF.INFO f => ["Capacity", 100, "Size", 224, "Number of filters", 1, "Number of items inserted", 2, "Expansion rate", 2]
		BF.INFO f items => [2]
		BF.INFO f color => error: ERR Invalid information value
		BF.RESERVE f 0.1 10 => error: ERR item exists
		TYPE f => "string"
		BF.RESERVE g 0 10 => error: ERR error rate must be at least 1e-10 and less than 1
		BF.RESERVE g x 10 => error: ERR bad error rate
		BF.RESERVE g 0.1 0 => error: ERR capacity must be larger than 0
		BF.RESERVE g 0.1 9223372036854775807 => error: ERR string exceeds maximum allowed size...
		BF.RESERVE g 0.9 2147483648 NONSCALING => error: ERR string exceeds maximum allowed size...
		BF.RESERVE g 0.1 10 EXPANSION -1 => error: ERR expansion must be in the range [0, 32768]
		BF.RESERVE g 0.1 10 EXPANSION 2 NONSCALING => error: ERR nonscaling filters cannot expand
		BF.RESERVE g 0.1 10 QUICKLY => error: ERR syntax error
		BF.RESERVE g 0.0001 2 NONSCALING => "OK"
		BF.MADD g a b c a => [1, 1, error: ERR non scaling filter is full, 0]
		BF.ADD g c => error: ERR non scaling filter is full
		BF.INFO g EXPANSION => [null]
		SET s text => "OK"
		BF.ADD s a => error: WRONGTYPE Key is not a valid Bloom filter string value.
		GET s => "text"`)
}
