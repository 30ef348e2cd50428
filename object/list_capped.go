package object

import "fmt"

// PushCapped is [List.Push], after which only the maxLen elements nearest to that end
// remain. It returns the new length. With no values it changes nothing. LPUSH or RPUSH
// with LTRIM, O(1) for each element added or removed.
func (l *List) PushCapped(end End, maxLen int, values ...string) (int, error) {
	push, err := l.planCappedPush(end, maxLen, values)
	if err != nil {
		return 0, err
	}
	if end == Front {
		l.items.RemoveBack(push.RemovedCount)
	} else {
		l.items.RemoveFront(push.RemovedCount)
	}
	return l.Push(end, push.Added...)
}

// A cappedPush is what [List.PushCapped] would do to a list.
type cappedPush struct {
	Added        []string // the values that are within the cap
	RemovedCount int

	list *List
	end  End
}

func (internalOps) PlanCappedPush(l *List, end End, maxLen int, values []string) (cappedPush, error) {
	return l.planCappedPush(end, maxLen, values)
}

func (l *List) planCappedPush(end End, maxLen int, values []string) (cappedPush, error) {
	if maxLen <= 0 {
		return cappedPush{}, fmt.Errorf("%w: maxLen is %d, and must be positive", ErrArgument, maxLen)
	}
	push := cappedPush{Added: values[max(len(values)-maxLen, 0):], list: l, end: end}
	if len(values) > 0 {
		push.RemovedCount = max(l.Len()-(maxLen-len(push.Added)), 0)
	}
	return push, checkLen(values...)
}

// MeasureRemoved returns the total length of the elements that the push removes.
// O(RemovedCount).
func (p cappedPush) MeasureRemoved() (bytes int64) {
	from := 0
	if p.end == Front {
		from = p.list.Len() - p.RemovedCount
	}
	for element := range p.list.items.ViewRange(from, from+p.RemovedCount) {
		bytes += int64(element.Len())
	}
	return bytes
}
