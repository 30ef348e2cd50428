package store

import "github.com/minium/minium/object"

// Borrow returns a key of a transaction, with the value that [Scope.View] would give.
// That must not be changed, and is valid until the command ends or writes the key.
func (sc Scope) Borrow(key string, t object.Type) (Entry, error) {
	var o operation
	o.init(sc, &Op{Key: key, Type: t, Cost: Cost{Elements: 1}}, modeRead)
	if err := o.begin(); err != nil {
		return Entry{}, err
	}
	defer o.finish()
	if err := o.open(); err != nil {
		return Entry{}, err
	}
	o.countBorrowed()
	if o.isHeap() {
		sc.startTiming()
	}
	o.needsCopy = true
	e := *o.load()
	if o.hasExpiredFields { // the commit may move the value, so borrow it anew
		o.commitResult(Result{})
		o.hasExpiredFields, o.isLong = false, false
		o.shard.find(&o.entry, key)
		e = *o.load()
	}
	switch stack := &sc.tx.scratch; {
	case o.isHeap() || e.Value == nil:
	case stack.isFull():
		e.Value = o.scratch.inlineView.Detach(e.Value)
	default:
		stack.push(o.scratch)
		o.scratch = nil
	}
	return e, nil
}

// NewScratchValue returns an empty value for the command of a transaction to fill and store.
func (sc Scope) NewScratchValue(t object.Type) object.Value {
	if sc.tx.scratch.isFull() {
		return sc.store.factory.New(t)
	}
	scratch := getScratch()
	sc.tx.scratch.push(scratch)
	return scratch.openEmpty(sc.store.factory, t)
}
