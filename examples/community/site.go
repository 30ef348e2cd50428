package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/stream"
)

// The keys:
//
//	last-article-id   string       a counter
//	article:ID        hash         an article
//	likes:ID          set          the users who like it
//	hot               sorted set   the IDs of articles, by their likes
//	history:USER      list         the last 50 IDs that a user has read
//	notifications     stream       the likes that have yet to reach an inbox
//	inbox:USER        sorted set   the last 50 notifications, by time
//	card:ID           string       the cache of what a page shows of an article
const (
	lastIDKey        = "last-article-id"
	hotKey           = "hot"
	notificationsKey = "notifications"
	pageSize         = 50
)

func formatKey(kind string, id int64) string { return kind + ":" + strconv.FormatInt(id, 10) }

var errNoArticle = errors.New("no such article")

type article struct {
	Author string `redis:"author" json:"author"`
	Title  string `redis:"title" json:"title"`
	Body   string `redis:"body" json:"body"`
}

type card struct {
	ID     int64  `json:"id"`
	Author string `json:"author"`
	Title  string `json:"title"`
	Likes  int    `json:"likes"`
}

type site struct {
	file         *rdb.File
	db           *keyspace.DB
	cards        *cache.Keyed[int64, card]
	stopConsumer context.CancelFunc
	consumerErr  chan error
}

// openSite loads the snapshot at path, cache included, and keeps saving to it.
func openSite(ctx context.Context, path string) (*site, error) {
	// At the limit only cached cards are evicted. Once none is left, writes fail.
	file, err := rdb.Open(ctx, path, rdb.OpenOptions{Keyspace: keyspace.Options{MaxBytes: 64 << 20}})
	if err != nil {
		return nil, err
	}
	s := &site{file: file, db: file.DB(), consumerErr: make(chan error, 1)}
	s.cards, err = cache.NewKeyed(s.db, cache.KeyedOptions[int64, card]{
		LoadBatch: s.loadCards, Prefix: "card:", Codec: cache.CBOR[card]{},
		TTL: time.Hour, Jitter: 0.1, RefreshAfter: 10 * time.Minute,
	})
	if err != nil {
		return nil, errors.Join(err, file.Close(ctx))
	}
	ctx, s.stopConsumer = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		s.consumerErr <- s.db.Stream(notificationsKey).Group("inboxes").Consume(ctx, "site", keyspace.ConsumeOptions{TrimAcked: true}, s.deliverNotification)
	}()
	return s, nil
}

// close saves the snapshot. Notifications that are still in the stream wait for the next start.
func (s *site) close() error {
	s.stopConsumer()
	err := <-s.consumerErr
	if errors.Is(err, context.Canceled) {
		err = nil
	}
	return errors.Join(err, s.file.Close(context.Background()))
}

func (s *site) publishArticle(a article) (id int64, err error) {
	if id, err = s.db.Str(lastIDKey).IncrBy(1); err != nil {
		return 0, err
	}
	key := formatKey("article", id)
	return id, s.db.Atomic([]string{key, hotKey}, func(tx *keyspace.Tx) error {
		if err := tx.Hash(key).SetStruct(&a); err != nil {
			return err
		}
		_, err := tx.ZSet(hotKey).Add(strconv.FormatInt(id, 10), 0)
		return err
	})
}

// readArticle adds the article to the history of user, unless that is empty.
func (s *site) readArticle(id int64, user string) (a article, err error) {
	switch found, err := s.db.Hash(formatKey("article", id)).GetStruct(&a); {
	case err != nil:
		return a, err
	case !found:
		return a, errNoArticle
	case user == "":
		return a, nil
	}
	_, err = s.db.List("history:"+user).PushCapped(object.Front, pageSize, strconv.FormatInt(id, 10))
	if errors.Is(err, keyspace.ErrFull) { // reads still succeed at the memory limit
		err = nil
	}
	return a, err
}

// likeArticle counts each user once.
func (s *site) likeArticle(id int64, user string) error {
	articleKey, likesKey := formatKey("article", id), formatKey("likes", id)
	err := s.db.Atomic([]string{articleKey, likesKey, hotKey, notificationsKey}, func(tx *keyspace.Tx) error {
		author, found, err := tx.Hash(articleKey).Get("author")
		if !found {
			return cmp.Or(err, errNoArticle)
		}
		if added, err := tx.Set(likesKey).Add(user); added == 0 {
			return err
		}
		if _, err := tx.ZSet(hotKey).IncrBy(strconv.FormatInt(id, 10), 1); err != nil {
			return err
		}
		_, err = tx.Stream(notificationsKey).Add("to", author, "text", fmt.Sprintf("%s likes article %d", user, id))
		return err
	})
	if err != nil {
		return err
	}
	// Delete, and do not Set: two updates could reach the cache in the wrong order.
	return s.cards.Delete(id)
}

// deliverNotification may get a message twice. An inbox is a sorted set, which keeps one copy.
func (s *site) deliverNotification(_ context.Context, message stream.Message) error {
	user, _ := message.Fields.Get("to")
	text, _ := message.Fields.Get("text")
	inbox := s.db.ZSet("inbox:" + user)
	if _, err := inbox.Add(text, float64(message.ID.Ms)); err != nil {
		return err
	}
	_, err := inbox.RemoveRange(object.ByRank(0, -pageSize-1))
	return err
}

func (s *site) listNotifications(user string) ([]string, error) { return s.listTop("inbox:" + user) }

func (s *site) getHotPage(ctx context.Context) ([]card, error) {
	ids, err := s.listTop(hotKey)
	if err != nil {
		return nil, err
	}
	return s.getPage(ctx, ids)
}

func (s *site) getHistoryPage(ctx context.Context, user string) ([]card, error) {
	ids, err := s.db.List("history:"+user).Range(0, -1)
	if err != nil {
		return nil, err
	}
	return s.getPage(ctx, ids)
}

func (s *site) listTop(key string) ([]string, error) {
	entries, err := s.db.ZSet(key).Range(object.Range{}.Reverse().Limit(0, pageSize))
	members := make([]string, len(entries))
	for i, entry := range entries {
		members[i] = entry.Member
	}
	return members, err
}

// getPage makes at most one call of loadCards.
func (s *site) getPage(ctx context.Context, idTexts []string) (_ []card, err error) {
	ids := make([]int64, len(idTexts))
	for i, text := range idTexts {
		if ids[i], err = strconv.ParseInt(text, 10, 64); err != nil {
			return nil, err
		}
	}
	cards, err := s.cards.GetEach(ctx, ids)
	page := make([]card, 0, len(ids))
	for _, id := range ids {
		if c, found := cards[id]; found {
			page = append(page, c)
		}
	}
	return page, err
}

// loadCards is where a larger site would send one query to its database.
func (s *site) loadCards(_ context.Context, ids []int64) (map[int64]card, error) {
	cards := make(map[int64]card, len(ids))
	for _, id := range ids {
		var a article
		found, articleErr := s.db.Hash(formatKey("article", id)).GetStruct(&a)
		likeCount, likesErr := s.db.Set(formatKey("likes", id)).Len()
		if err := errors.Join(articleErr, likesErr); err != nil {
			return nil, err
		}
		if found {
			cards[id] = card{id, a.Author, a.Title, likeCount}
		}
	}
	return cards, nil
}
