package resp

import (
	"container/list"
	"strings"
	"sync"

	"github.com/minium/minium/resp/internal/lua"
)

// A compiledScript is immutable.
type compiledScript struct {
	*lua.Script
	lockScope   lockScope
	sourceBytes int
}

func (s *compiledScript) getCacheBytes() int {
	const overheadBytes = 1 << 10
	return s.sourceBytes + overheadBytes
}

// A scriptCache finds scripts by their digests. It is safe for concurrent use.
type scriptCache struct {
	maxBytes int

	mu             sync.Mutex
	permanent      map[string]*compiledScript
	evictable      map[string]*list.Element
	evictionOrder  list.List // of *compiledScript, least recently used first
	permanentBytes int
	evictableBytes int
}

// find returns nil if there is no such script.
func (cache *scriptCache) find(digest string) *compiledScript {
	digest = strings.ToLower(digest)
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if element := cache.evictable[digest]; element != nil {
		cache.evictionOrder.MoveToBack(element)
		return element.Value.(*compiledScript)
	}
	return cache.permanent[digest]
}

// addEvictable does nothing if the permanent scripts leave no capacity: EVAL needs no cache.
func (cache *scriptCache) addEvictable(script *compiledScript) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.permanent[script.Digest] != nil || cache.evictable[script.Digest] != nil || !cache.reserveCapacity(script) {
		return
	}
	if cache.evictable == nil {
		cache.evictable = map[string]*list.Element{}
	}
	cache.evictable[script.Digest] = cache.evictionOrder.PushBack(script)
	cache.evictableBytes += script.getCacheBytes()
}

func (cache *scriptCache) addPermanent(script *compiledScript) error {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.permanent[script.Digest] != nil {
		return nil
	}
	if element := cache.evictable[script.Digest]; element != nil {
		cache.evict(element)
	}
	if !cache.reserveCapacity(script) {
		return errorf("ERR the script needs %d bytes, and loaded scripts use %d of ScriptLimits.MaxCacheBytes=%d; use SCRIPT FLUSH",
			script.getCacheBytes(), cache.permanentBytes, cache.maxBytes)
	}
	if cache.permanent == nil {
		cache.permanent = map[string]*compiledScript{}
	}
	cache.permanent[script.Digest] = script
	cache.permanentBytes += script.getCacheBytes()
	return nil
}

// reserveCapacity evicts until script fits. If it never can, it evicts nothing and reports false.
func (cache *scriptCache) reserveCapacity(script *compiledScript) bool {
	remainingBytes := cache.maxBytes - cache.permanentBytes - script.getCacheBytes()
	for remainingBytes >= 0 && cache.evictableBytes > remainingBytes {
		cache.evict(cache.evictionOrder.Front())
	}
	return remainingBytes >= 0
}

func (cache *scriptCache) evict(element *list.Element) {
	script := cache.evictionOrder.Remove(element).(*compiledScript)
	delete(cache.evictable, script.Digest)
	cache.evictableBytes -= script.getCacheBytes()
}

func (cache *scriptCache) flush() {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	cache.evictionOrder.Init()
	cache.permanent, cache.evictable, cache.permanentBytes, cache.evictableBytes = nil, nil, 0, 0
}
