// Samecode runs one function, written for go-redis, on minium in memory and
// then on a Redis server of your choice. Only the client's options differ.
//
//	go run ./samecode [-redis URL]
//
// The URL is redis://HOST:PORT or unix:///PATH. Without it nothing is dialled.
// On the server the function makes one key with a random name, and deletes it.
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/redis/go-redis/v9"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp"
)

func main() {
	url := flag.String("redis", "", "also run on the server at this `URL`: redis://HOST:PORT or unix:///PATH")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(context.Background(), os.Stdout, *url); err != nil {
		fmt.Fprintln(os.Stderr, "samecode:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, url string) error {
	db, err := keyspace.New(keyspace.Options{})
	if err != nil {
		return err
	}
	if err := printTopWords(ctx, out, "minium", &redis.Options{Dialer: resp.NewServer(db).Dial}); err != nil || url == "" {
		return err
	}
	options, err := redis.ParseURL(url)
	if err != nil {
		return fmt.Errorf("-redis must be redis://HOST:PORT or unix:///PATH: %w", err)
	}
	return printTopWords(ctx, out, "Redis", options)
}

func printTopWords(ctx context.Context, out io.Writer, server string, options *redis.Options) error {
	client := redis.NewClient(options)
	defer client.Close()
	words, err := findTopWords(ctx, client, "to", "be", "or", "not", "to", "be", "that", "is", "to", "say")
	if err != nil {
		return fmt.Errorf("%s: %w", server, err)
	}
	_, err = fmt.Fprintf(out, "%s: %v\n", server, words)
	return err
}

// findTopWords returns the two words that occur most. It does not depend on minium.
func findTopWords(ctx context.Context, client redis.UniversalClient, words ...string) ([]redis.Z, error) {
	key := "samecode:" + rand.Text()
	var top *redis.ZSliceCmd
	_, err := client.TxPipelined(ctx, func(tx redis.Pipeliner) error {
		for _, word := range words {
			tx.ZIncrBy(ctx, key, 1, word)
		}
		top = tx.ZRevRangeWithScores(ctx, key, 0, 1)
		tx.Del(ctx, key)
		return nil
	})
	return top.Val(), err
}
