package dataset

import (
	"fmt"
	"strings"
)

// JSONOrder returns the compact JSON of an order. One with 3 items has about 550 bytes, and each
// further item adds about 75. Two of its members are optional.
func (s *Source) JSONOrder(itemCount int) string {
	items := make([]string, itemCount)
	for i := range items {
		items[i] = fmt.Sprintf(`{"sku":"SKU-%s","title":"%s %s","quantity":%d,"unit_price":%d.%d9}`,
			s.ID(), s.pickWord(sections), s.pickWord(sections), 1+s.Skewed(9), s.Skewed(300), s.IntN(10))
	}
	optional := ""
	if s.IntN(4) == 0 {
		optional += `"coupon":"SAVE` + s.formatSkewed(50) + `",`
	}
	if s.IntN(8) == 0 {
		optional += `"gift":true,`
	}
	return fmt.Sprintf(`{"id":%s,"status":%q,"created_at":%q,%s"customer":{"id":%q,"name":"User %s","email":"user%[6]s@example.com"},`+
		`"items":[%s],"shipping":{"street":"%d Main Street","city":"Springfield","postal_code":"%05d","country":"US"},"total":%d.%d5,"paid":%t}`,
		s.ID(), s.pickWord([]string{"delivered", "shipped", "pending"}), s.advanceClock().UTC().Format("2006-01-02T15:04:05Z"), optional, s.UUID(), s.ID(),
		strings.Join(items, ","), 1+s.IntN(999), s.IntN(100_000), s.Skewed(2000), s.IntN(10), s.IntN(2) == 0)
}

// JSONWithUniqueNames returns an object of strings and integers whose names are random.
func (s *Source) JSONWithUniqueNames(memberCount int) string {
	members := make([]string, memberCount)
	for i := range members {
		value := s.ID()
		if i%2 == 0 {
			value = `"` + s.Path() + `"`
		}
		members[i] = fmt.Sprintf(`"%012x":%s`, s.Uint64()>>16, value)
	}
	return "{" + strings.Join(members, ",") + "}"
}
