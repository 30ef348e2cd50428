package vectorset

// A minHeap is a binary heap with the nearest candidate first. Storing the complement of
// each candidate makes it a max-heap. Package container/heap would allocate for each push.
type minHeap []candidate

func (h *minHeap) push(c candidate) {
	*h = append(*h, c)
	items, index := *h, len(*h)-1
	for parent := (index - 1) / 2; index > 0 && c < items[parent]; parent = (index - 1) / 2 {
		items[index], index = items[parent], parent
	}
	items[index] = c
}

func (h *minHeap) pop() candidate {
	first, last := (*h)[0], (*h)[len(*h)-1]
	if *h = (*h)[:len(*h)-1]; len(*h) > 0 {
		h.replaceFirst(last)
	}
	return first
}

func (h *minHeap) replaceFirst(c candidate) {
	items, index := *h, 0
	for child := 1; child < len(items); child = 2*index + 1 {
		if child+1 < len(items) {
			child += boolToInt(items[child+1] < items[child])
		}
		if c <= items[child] {
			break
		}
		items[index], index = items[child], child
	}
	items[index] = c
}

// boolToInt compiles to a flag instruction, where a branch would be unpredictable.
func boolToInt(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// A nearestSet keeps the nearest candidates that are added to it, up to a limit.
type nearestSet struct {
	complements minHeap
	limit       int
}

func (s *nearestSet) reset(limit int) { s.complements, s.limit = s.complements[:0], limit }

// admits reports whether c would be kept.
func (s *nearestSet) admits(c candidate) bool {
	return len(s.complements) < s.limit || c < ^s.complements[0]
}

// add needs a candidate that the set admits.
func (s *nearestSet) add(c candidate) {
	if len(s.complements) < s.limit {
		s.complements.push(^c)
	} else {
		s.complements.replaceFirst(^c)
	}
}

// drain empties the set, and returns the candidates, nearest first. They are valid until
// the next add.
func (s *nearestSet) drain() []candidate {
	sorted := s.complements
	for last := len(sorted) - 1; last >= 0; last-- {
		sorted[last] = ^s.complements.pop()
	}
	return sorted
}
