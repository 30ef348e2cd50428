package stream

// A lagCalculator computes a group's progress. Entries do not store their index
// in the stream's history, so it is known only where no deletion is in between.
type lagCalculator struct {
	Counters
	len     int64
	firstID ID
}

func (s *Stream) newLagCalculator() lagCalculator {
	return lagCalculator{s.Counters(), int64(s.len), s.FirstID()}
}

// hasDeletionFrom reports whether an entry at or after id may have been deleted.
func (l *lagCalculator) hasDeletionFrom(id ID) bool {
	return l.len > 0 && !l.MaxDeletedID.IsZero() && !l.MaxDeletedID.Less(id)
}

// addedThrough returns the number of entries ever added up to id, or Unknown.
func (l *lagCalculator) addedThrough(id ID) int64 {
	switch {
	case l.EntriesAdded == 0:
		return 0
	case l.len == 0 && !l.LastID.Less(id):
		return l.EntriesAdded
	case !id.IsZero() && id.Less(l.MaxDeletedID):
		return Unknown
	case id == l.LastID:
		return l.EntriesAdded
	case l.LastID.Less(id), l.hasDeletionFrom(l.firstID), l.firstID.Less(id):
		return Unknown
	case id == l.firstID:
		return l.EntriesAdded - l.len + 1
	}
	return l.EntriesAdded - l.len
}

// advance advances g to id, the entry after its last delivered.
func (l *lagCalculator) advance(g *group, id ID) {
	if g.entriesRead != Unknown && !g.lastDelivered.Less(l.firstID) && !l.hasDeletionFrom(g.lastDelivered) {
		g.entriesRead = min(increment(g.entriesRead), l.EntriesAdded) // [Start.EntriesRead] may be too high
	} else {
		g.entriesRead = l.addedThrough(id)
	}
	g.lastDelivered = id
}

// lag returns the number of entries that g has yet to read, if that is known.
func (l *lagCalculator) lag(g *group) (int64, bool) {
	switch {
	case l.len == 0:
		return 0, true
	case g.lastDelivered.Less(l.firstID) && l.MaxDeletedID.Less(l.firstID):
		return l.len, true
	case g.entriesRead != Unknown && !l.hasDeletionFrom(g.lastDelivered):
		return l.EntriesAdded - g.entriesRead, true
	}
	if read := l.addedThrough(g.lastDelivered); read != Unknown {
		return l.EntriesAdded - read, true
	}
	return 0, false
}
