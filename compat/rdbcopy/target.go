package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

const (
	urlForms = "redis://HOST:PORT, rediss://HOST:PORT or unix:///PATH"
	// replyTimeout allows for a batch that holds a very large key.
	replyTimeout = 2 * time.Minute
)

// errUnsupported reports a value that the target cannot hold without loss.
var errUnsupported = errors.New("the target cannot hold it")

// A target is a server or a cluster.
type target struct {
	options     *redis.Options
	clients     map[int]redis.UniversalClient // by database
	isCluster   bool
	clockOffset time.Duration // the target's clock minus the local clock
	versions    map[rdb.Version]bool
}

// parseURL requires the whole address, for which go-redis would assume localhost:6379.
// Its errors omit the URL, which may hold a password.
func parseURL(text string) (*redis.Options, error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "unix" && (parsed.Hostname() == "" || parsed.Port() == "") {
		return nil, errors.New("-to must be " + urlForms)
	}
	options, err := redis.ParseURL(text)
	if err != nil {
		return nil, fmt.Errorf("-to must be %s: %w", urlForms, err)
	}
	options.ReadTimeout = cmp.Or(options.ReadTimeout, replyTimeout)
	return options, nil
}

func connectTarget(ctx context.Context, options *redis.Options) (*target, error) {
	node := redis.NewClient(new(*options))
	defer node.Close()
	info, err := node.Info(ctx, "cluster").Result()
	if err != nil {
		return nil, err
	}
	now, err := node.Time(ctx).Result()
	if err != nil {
		return nil, err
	}
	return &target{
		options: options, clients: map[int]redis.UniversalClient{}, versions: map[rdb.Version]bool{},
		isCluster: strings.Contains(info, "cluster_enabled:1"), clockOffset: time.Until(now),
	}, nil
}

func (t *target) close() {
	for _, client := range t.clients {
		client.Close()
	}
}

// getTime returns the time by which the target expires keys.
func (t *target) getTime() time.Time { return time.Now().Add(t.clockOffset) }

// getClient returns the client of a database, or an error if the target lacks it.
func (t *target) getClient(ctx context.Context, database int) (redis.UniversalClient, error) {
	if client, ok := t.clients[database]; ok {
		return client, nil
	}
	var client redis.UniversalClient
	switch o := *t.options; {
	case !t.isCluster:
		o.DB = database
		client = redis.NewClient(&o)
	case database != 0:
		return nil, fmt.Errorf("a cluster has only database 0, not %d; pick one of the file's with -database", database)
	case o.Network == "unix":
		return nil, errors.New("the target is a cluster, so -to must be redis://HOST:PORT of a node")
	default:
		client = redis.NewClusterClient(&redis.ClusterOptions{
			Addrs: []string{o.Addr}, Username: o.Username, Password: o.Password, TLSConfig: o.TLSConfig,
			DialTimeout: o.DialTimeout, ReadTimeout: o.ReadTimeout, WriteTimeout: o.WriteTimeout,
		})
	}
	if err := client.Ping(ctx).Err(); err != nil {
		client.Close()
		return nil, fmt.Errorf("database %d of the target: %w", database, err)
	}
	t.clients[database] = client
	return client, nil
}

// dumpValue returns a payload that the target accepts, or [errUnsupported]. The payload is nil
// if every element has expired.
func (t *target) dumpValue(ctx context.Context, value object.Value) ([]byte, error) {
	now := t.getTime()
	payload, err := rdb.Dump(value, now, 0)
	if errors.Is(err, object.ErrArgument) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	version := getPayloadVersion(payload)
	if version > rdb.Version11 { // from which Valkey's formats diverge
		if isValkey, err := t.acceptsVersion(ctx, rdb.VersionValkey9); err != nil {
			return nil, err
		} else if isValkey {
			if valkeyPayload, err := rdb.Dump(value, now, rdb.VersionValkey9); err == nil {
				payload, version = valkeyPayload, rdb.VersionValkey9
			}
		}
	}
	switch isAccepted, err := t.acceptsVersion(ctx, version); {
	case err != nil:
		return nil, err
	case !isAccepted:
		return nil, fmt.Errorf("%w: %s needs RDB version %d", errUnsupported, describeRequirement(value), version)
	case len(payload) > object.MaxLen:
		return nil, fmt.Errorf("%w: it takes %d bytes, and an argument of RESTORE at most %d", errUnsupported, len(payload), object.MaxLen)
	}
	return payload, nil
}

// getPayloadVersion reads the two bytes that precede a payload's checksum.
func getPayloadVersion(payload []byte) rdb.Version {
	const trailerSize = 10
	return rdb.Version(binary.LittleEndian.Uint16(payload[len(payload)-trailerSize:]))
}

func describeRequirement(value object.Value) string {
	if _, ok := value.(expiringCollection); ok {
		return fmt.Sprintf("a %v with TTLs on its elements", value.Type())
	}
	return fmt.Sprintf("this %v", value.Type())
}

// acceptsVersion asks by restoring a key that has already expired, which stores nothing.
func (t *target) acceptsVersion(ctx context.Context, version rdb.Version) (bool, error) {
	if isAccepted, ok := t.versions[version]; ok {
		return isAccepted, nil
	}
	client, err := t.getClient(ctx, t.options.DB)
	if err != nil {
		return false, err
	}
	payload, err := rdb.Dump(new(object.String), t.getTime(), version)
	if err != nil {
		return false, err
	}
	err = client.Do(ctx, "RESTORE", "rdbcopy:probe:"+rand.Text(), 1, payload, "ABSTTL").Err()
	if err != nil && !redis.HasErrorPrefix(err, "DUMP payload version") {
		return false, fmt.Errorf("probing RESTORE: %w", err)
	}
	t.versions[version] = err == nil
	return err == nil, nil
}
