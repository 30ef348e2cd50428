package cache

import (
	"reflect"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

func TestRegisterPrefix_RemovesACollectedRegistration(t *testing.T) {
	db, err := keyspace.New(keyspace.Options{})
	require.NoError(t, err)
	_, err = registerPrefix[string](db, "p:", reflect.TypeFor[string](), String{})
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		runtime.GC()
		registry.Lock()
		defer registry.Unlock()
		_, registered := registry.byDB[weak.Make(db)]
		return !registered
	}, time.Minute, time.Millisecond)
}
