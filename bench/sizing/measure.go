package main

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
)

// A residentMeter reads the growth of resident memory since its creation. No
// measurement forces a collection, because a service would not.
type residentMeter struct{ baseline int64 }

func newResidentMeter() (residentMeter, error) {
	current, _, ok := heaptest.Resident()
	if !ok || !heaptest.ResetPeakResident() {
		return residentMeter{}, errors.New("measuring resident memory needs Linux, with /proc/self/clear_refs writable")
	}
	return residentMeter{current}, nil
}

func (m residentMeter) readGrowth() (current, peak int64) {
	current, peak, _ = heaptest.Resident()
	return current - m.baseline, peak - m.baseline
}

// A phaseResult has the peak during a phase, and the keyspace's counts at its end.
type phaseResult struct {
	Name                           string
	PeakGrowth, Bytes, MappedBytes int64
}

// measurePhases runs phases in one keyspace. Each writes 1.5 times maxBytes of keys
// and values, so that it replaces the data of the one before.
func measurePhases(meter residentMeter, maxBytes int64, phases []phase) (results []phaseResult, err error) {
	db, err := keyspace.New(keyspace.Options{MaxBytes: maxBytes, Evict: keyspace.EvictExpiring})
	if err != nil {
		return nil, err
	}
	keyCount := 0
	for _, p := range phases {
		for writtenBytes := int64(0); writtenBytes < maxBytes*3/2; keyCount++ {
			key := formatKey(keyCount)
			valueBytes, err := p.write(db, key)
			if err != nil {
				return nil, fmt.Errorf("phase %q: %w", p.name, err)
			}
			writtenBytes += int64(len(key) + valueBytes)
		}
		_, peak := meter.readGrowth()
		stats := db.Stats()
		results = append(results, phaseResult{p.name, peak, stats.Bytes, stats.MappedBytes})
		heaptest.ResetPeakResident()
	}
	return results, nil
}

type deleteResult struct {
	PeakGrowth, FinalGrowth int64
	Elapsed                 time.Duration // from the last delete to the reading of FinalGrowth
}

// measureDelete stores totalBytes of small strings, and deletes all but every hundredth,
// which leaves no page empty. It then waits until a tenth of the peak is resident, or for timeout.
func measureDelete(meter residentMeter, totalBytes int64, timeout time.Duration) (r deleteResult, err error) {
	db, err := keyspace.New(keyspace.Options{})
	if err != nil {
		return r, err
	}
	defer runtime.KeepAlive(db)
	keyCount := 0
	for ; keyCount%4096 != 0 || db.Stats().Bytes < totalBytes; keyCount++ {
		if err := db.Str(formatKey(keyCount)).SetEx(allocateValue(32), time.Hour); err != nil {
			return r, err
		}
	}
	for i := range keyCount {
		if i%100 != 0 && !db.Key(formatKey(i)).Delete() {
			return r, fmt.Errorf("key %s is missing before its deletion", formatKey(i))
		}
	}
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		r.FinalGrowth, r.PeakGrowth = meter.readGrowth()
		if r.Elapsed = time.Since(start); r.FinalGrowth < r.PeakGrowth/10 || r.Elapsed >= timeout {
			return r, nil
		}
	}
}

// measureDrop fills and drops keyspaces one after another. It allocates almost nothing
// itself, so that its own garbage triggers no collection.
func measureDrop(meter residentMeter, bytesEach int64, keyspaceCount int) (peakGrowth int64, err error) {
	value := filler[:4000]
	keys := make([]string, bytesEach/int64(len(value)))
	for i := range keys {
		keys[i] = formatKey(i)
	}
	for range keyspaceCount {
		db, err := keyspace.New(keyspace.Options{})
		if err != nil {
			return 0, err
		}
		for _, key := range keys {
			if err := db.Str(key).Set(value); err != nil {
				return 0, err
			}
		}
	}
	_, peakGrowth = meter.readGrowth()
	return peakGrowth, nil
}
