package rdb

// limitFieldName is the auxiliary field that has the MaxBytes of the keyspace that was
// saved, in decimal. Zero means that it had no limit. One precedes each database.
const limitFieldName = "minium-max-bytes"

// isFromFirstRelease reports whether the file has the header of this module's first
// release, which names its time and neither a server nor a limit. Such a file may hold
// cache leases, and any amount of data past the limit under which it was saved.
func (r *Reader) isFromFirstRelease() bool {
	return !r.savedLimit.OK && r.report.Server == "" && !r.report.Time.IsZero()
}

// mayBeSavedWithin reports whether a keyspace with at most this limit may have written
// the file. It can have been past that limit: a transaction is never interrupted.
func (r *Reader) mayBeSavedWithin(limit int64) bool {
	return r.isFromFirstRelease() || 0 < r.savedLimit.Value && r.savedLimit.Value <= limit
}
