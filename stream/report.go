package stream

import (
	"slices"
	"time"
)

// A Report describes a stream in full, except that its lists may be truncated.
type Report struct {
	Info    Info
	Entries []Entry
	Groups  []GroupReport
}

// A GroupReport is a group's part of a [Report].
type GroupReport struct {
	Info      GroupInfo
	Pending   []Pending
	Consumers []ConsumerReport
}

// A ConsumerReport is a consumer's part of a [Report].
type ConsumerReport struct {
	Info    ConsumerInfo
	Pending []Pending
}

// Report describes the stream with all its groups and consumers, and the first
// limit items of each list of entries or pending IDs (XINFO STREAM FULL). O(result).
func (s *Stream) Report(now time.Time, limit int) Report {
	report := Report{Info: s.Info(now), Entries: s.Range(Range{}.Limit(limit))}
	for _, info := range s.Groups() {
		report.Groups = append(report.Groups, s.Group(info.Name).find().report(info, limit))
	}
	return report
}

// Report is the group's part of [Stream.Report]. With a limit of zero it
// summarizes the pending list (XPENDING). O(result).
func (h Group) Report(limit int) (GroupReport, error) {
	info, err := h.Info()
	if err != nil {
		return GroupReport{}, err
	}
	return h.find().report(info, limit), nil
}

func (g *group) report(info GroupInfo, limit int) GroupReport {
	q := PendingQuery{Range: Range{}.Limit(limit)}
	report := GroupReport{Info: info, Pending: slices.Collect(g.query(q, 0))}
	for _, c := range iterateRecords(&g.consumers) {
		report.Consumers = append(report.Consumers, ConsumerReport{c.info(), slices.Collect(g.query(q.Of(c.name), 0))})
	}
	return report
}
