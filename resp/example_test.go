package resp_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp"
)

// A client and Go code share one keyspace. A real client takes Dial as an option:
//
//	redis.NewClient(&redis.Options{Dialer: server.Dial})
func ExampleServer_Dial() {
	db, err := keyspace.New(keyspace.Options{})
	if err != nil {
		log.Fatal(err)
	}
	conn, err := resp.NewServer(db).Dial(context.Background(), "", "")
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	fmt.Fprint(conn, "ZINCRBY board 5 ann\r\nQUIT\r\n")
	replies, _ := io.ReadAll(conn)
	fmt.Printf("%q\n", replies)
	fmt.Println(db.ZSet("board").Score("ann"))
	// Output:
	// "$1\r\n5\r\n+OK\r\n"
	// 5 true <nil>
}

// Other processes connect to a Unix socket, as with redis-cli -s PATH.
func ExampleServer_Serve() {
	db, err := keyspace.New(keyspace.Options{})
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "minium")
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	go func() {
		defer listener.Close() // which ends Serve
		if conn, err := net.Dial("unix", listener.Addr().String()); err == nil {
			defer conn.Close()
			fmt.Fprint(conn, "SET greeting hello\r\nQUIT\r\n")
			_, _ = io.ReadAll(conn)
		}
	}()
	fmt.Println(resp.NewServer(db).Serve(listener))
	fmt.Println(db.Str("greeting").Get())
	// Output:
	// <nil>
	// hello true <nil>
}
