package keyspace

import (
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// view is read for an fn that must distinguish a missing key from an empty string.
func (s Str) view(cost store.Cost, fn func(o *object.String, exists bool) error) error {
	return s.scope.engine.View(s.newOp(object.TypeString, cost, 0), func(e *store.Entry) error { return fn(e.Value.(*object.String), e.Exists()) })
}

// Package object treats an empty string as a new value of an encoded format. Under a key it
// is a user's text, so the next two methods return the format's error for it.

func (s Str) readEncoded(formatErr error, cost store.Cost, fn func(*object.String) error) error {
	return s.view(cost, func(o *object.String, exists bool) error {
		if exists && o.Len() == 0 {
			return formatErr
		}
		return fn(o)
	})
}

func (s Str) writeEncoded(formatErr error, event store.Event, cost store.Cost, fn func(*store.Entry, *object.String) (bool, error)) error {
	return s.scope.engine.Update(s.newOp(object.TypeString, cost, 0), func(e *store.Entry) (store.Result, error) {
		o := e.Value.(*object.String)
		if e.Exists() && o.Len() == 0 {
			return store.Result{}, formatErr
		}
		changed, err := fn(e, o)
		return resultIf(changed, event), err
	})
}
