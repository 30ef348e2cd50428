package resp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// notifyFlags are the value of notify-keyspace-events. Bit i is letter i of [notifyLetters].
type notifyFlags uint32

const notifyLetters = "g$lshzxetdaKE"

const (
	notifyGeneric notifyFlags = 1 << iota
	notifyString
	notifyList
	notifySet
	notifyHash
	notifyZSet
	notifyExpired
	notifyEvicted
	notifyStream
	notifyModule
	notifyArray
	notifyKeyspace
	notifyKeyevent

	notifyAllClasses = notifyKeyspace - 1 // the letter A
)

// SetKeyspaceEvents chooses the keyspace notifications that subscribers get, for the writes
// of clients and Go callers alike. Flags has the letters of Redis's notify-keyspace-events,
// such as "KEA"; the default, "", turns them off. CONFIG SET, O(1).
func (s *Server) SetKeyspaceEvents(flags string) error {
	parsed, err := parseNotifyFlags(flags)
	if err != nil {
		return fmt.Errorf("resp: %w: flags %q: %w", object.ErrArgument, flags, err)
	}
	s.setNotifyFlags(parsed)
	return nil
}

func (s *Server) setNotifyFlags(flags notifyFlags) {
	s.drainEvents()
	s.notifyFlags.Store(uint32(flags))
	s.updateEventFeed()
}

func (s *Server) getNotifyFlags() notifyFlags { return notifyFlags(s.notifyFlags.Load()) }

func parseNotifyFlags(text string) (flags notifyFlags, err error) {
	for _, letter := range text {
		switch bit := strings.IndexRune(notifyLetters, letter); {
		case bit >= 0:
			flags |= 1 << bit
		case letter == 'A':
			flags |= notifyAllClasses
		default:
			return 0, fmt.Errorf("event class %q is not supported; use 'A%s'", letter, notifyLetters)
		}
	}
	return flags, nil
}

func (flags notifyFlags) String() (text string) {
	if flags&notifyAllClasses == notifyAllClasses {
		text, flags = "A", flags&^notifyAllClasses
	}
	for bit, letter := range notifyLetters {
		if flags&(1<<bit) != 0 {
			text += string(letter)
		}
	}
	return text
}

// isNotifying reports whether some event could reach a subscriber.
func (s *Server) isNotifying() bool {
	flags := s.getNotifyFlags()
	return flags&notifyAllClasses != 0 && flags&^notifyAllClasses != 0 && s.broker.notificationTopics.Load() > 0
}

// mayMatchNotifications may return a false positive.
func mayMatchNotifications(kind topicKind, name string) bool {
	const channelPrefix = "__key"
	if i := strings.IndexAny(name, `*?[\`); kind == patternTopic && i >= 0 && strings.HasPrefix(channelPrefix, name[:i]) {
		return true
	}
	return kind != shardTopic && strings.HasPrefix(name, channelPrefix)
}

// opsWithoutNotification are the events of package keyspace for which Redis has no notification.
var opsWithoutNotification = []keyspace.Op{"evictable", "pfcount", "xack", "xcfgset", "xclaim", "xautoclaim", "xnack", "xreadgroup"}

var typeClasses = map[object.Type]notifyFlags{
	object.TypeString: notifyString, object.TypeList: notifyList, object.TypeSet: notifySet, object.TypeHash: notifyHash,
	object.TypeZSet: notifyZSet, object.TypeStream: notifyStream, object.TypeArray: notifyArray,
}

// classifyEvent returns the one class of an event, or zero if it has no notification.
func classifyEvent(event keyspace.Event) notifyFlags {
	switch event.Op {
	case keyspace.OpDelete, keyspace.OpExpire, keyspace.OpPersist,
		"rename_from", "rename_to", "move_from", "move_to", "copy_to", "restore", "bless", "unbless":
		return notifyGeneric
	case keyspace.OpExpired:
		return notifyExpired
	case keyspace.OpEvicted:
		return notifyEvicted
	}
	switch {
	case slices.Contains(opsWithoutNotification, event.Op):
		return 0
	case strings.Contains(string(event.Op), "."): // such as bf.add
		return notifyModule
	}
	return typeClasses[event.Type]
}

func (s *Server) notify(database int, event keyspace.Event) {
	flags := s.getNotifyFlags()
	if !s.isNotifying() || flags&classifyEvent(event) == 0 {
		return
	}
	if flags&notifyKeyspace != 0 {
		s.broker.publish(channelTopic, "__keyspace@"+strconv.Itoa(database)+"__:"+event.Key, string(event.Op))
	}
	if flags&notifyKeyevent != 0 {
		s.broker.publish(channelTopic, "__keyevent@"+strconv.Itoa(database)+"__:"+string(event.Op), event.Key)
	}
}
