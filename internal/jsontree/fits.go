package jsontree

// CanHold reports whether storing operand over v is certain to need no more space: each of its
// values replaces one that is at least as large, so it adds no entry and no name. With isPatch,
// operand is merged as RFC 7396 defines. O(operand) lookups.
func (v Value) CanHold(operand Value, isPatch bool) bool {
	switch kind := operand.Kind(); {
	case !v.Exists() || kind.IsContainer() && v.Kind() != kind:
		return false
	case kind == Array:
		for old, c := v.Iterate(), operand.Iterate(); c.Next(); {
			if !old.Next() || !old.Value().CanHold(c.Value(), false) {
				return false
			}
		}
	case kind == Object:
		for c := operand.Iterate(); c.Next(); {
			if isPatch && c.Value().Kind() == Null {
				continue
			}
			if old, _ := v.Member(c.Name()); !old.CanHold(c.Value(), isPatch) {
				return false
			}
		}
	case operand.data[0] == tagReference:
		return v.Kind() == String && v.Len() >= operand.Len()
	default:
		return v.data[0] == tagReference || sizeOf(v.data) >= sizeOf(operand.data)
	}
	return true
}
