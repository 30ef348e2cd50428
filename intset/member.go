package intset

import "encoding/binary"

func widthOf(n int64) int {
	switch n {
	case int64(int16(n)):
		return 2
	case int64(int32(n)):
		return 4
	default:
		return 8
	}
}

func loadMember(b []byte, width int) int64 {
	switch width {
	case 2:
		return int64(int16(binary.LittleEndian.Uint16(b)))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(b)))
	default:
		return int64(binary.LittleEndian.Uint64(b))
	}
}

func storeMember(b []byte, width int, n int64) {
	switch width {
	case 2:
		binary.LittleEndian.PutUint16(b, uint16(n))
	case 4:
		binary.LittleEndian.PutUint32(b, uint32(n))
	default:
		binary.LittleEndian.PutUint64(b, uint64(n))
	}
}

// search returns the number of members below n, and whether n is the next.
func (s *Set) search(n int64) (int, bool) {
	if len(s.data) <= headerSize {
		return 0, false
	}
	switch members := s.data[headerSize:]; s.data[0] {
	case 2:
		return search[[2]byte](members, n)
	case 4:
		return search[[4]byte](members, n)
	default:
		return search[[8]byte](members, n)
	}
}

// search is compiled once for each width, which is then a constant. Its loop has
// no branch on the members, because it would be unpredictable.
func search[Member [2]byte | [4]byte | [8]byte](members []byte, n int64) (int, bool) {
	var member Member
	width := len(member)
	low := 0
	for count := len(members) / width; count > 1; {
		half := count >> 1
		offset := (low + half) * width
		low += half & -toInt(loadMember(members[offset:offset+width], width) <= n)
		count -= half
	}
	nearest := loadMember(members[low*width:], width)
	return low + toInt(nearest < n), nearest == n
}

func toInt(b bool) int {
	if b {
		return 1
	}
	return 0
}
