package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/metrics"
)

const maxBodyBytes = 64 << 10

var (
	errBadRequest = errors.New("bad request")
	userPattern   = regexp.MustCompile(`^[a-z0-9]{1,32}$`)
)

func newHandler(s *site) http.Handler {
	mux := http.NewServeMux()
	handleJSON(mux, "POST /articles", func(r *http.Request) (int64, error) {
		var a article
		body, err := io.ReadAll(r.Body)
		if err != nil || json.Unmarshal(body, &a) != nil || a.Title == "" {
			return 0, fmt.Errorf("%w: the body must be JSON of at most %d bytes with an author, a title and a body", errBadRequest, maxBodyBytes)
		}
		if err := checkUser(a.Author); err != nil {
			return 0, err
		}
		return s.publishArticle(a)
	})
	handleJSON(mux, "GET /articles/{id}", func(r *http.Request) (article, error) {
		id, err := parseID(r)
		user := r.FormValue("user")
		if user != "" {
			err = cmp.Or(err, checkUser(user))
		}
		if err != nil {
			return article{}, err
		}
		return s.readArticle(id, user)
	})
	handleJSON(mux, "PUT /articles/{id}/likes/{user}", func(r *http.Request) (struct{}, error) {
		id, err := parseID(r)
		if err := cmp.Or(err, checkUser(r.PathValue("user"))); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, s.likeArticle(id, r.PathValue("user"))
	})
	handleJSON(mux, "GET /hot", func(r *http.Request) ([]card, error) { return s.getHotPage(r.Context()) })
	handleJSON(mux, "GET /users/{user}/history", func(r *http.Request) ([]card, error) { return s.getHistoryPage(r.Context(), r.PathValue("user")) })
	handleJSON(mux, "GET /users/{user}/notifications", func(r *http.Request) ([]string, error) { return s.listNotifications(r.PathValue("user")) })
	mux.Handle("GET /metrics", metrics.Sources{File: s.file, Caches: map[string]metrics.Cache{"cards": s.cards}})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_ = writeKeyTable(w, s.db) // it fails only if the client has disconnected
	})
	return http.MaxBytesHandler(mux, maxBodyBytes)
}

func handleJSON[T any](mux *http.ServeMux, pattern string, handle func(*http.Request) (T, error)) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		switch reply, err := handle(r); {
		case err == nil:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(reply) // it fails only if the client has disconnected
		case errors.Is(err, errBadRequest):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case errors.Is(err, errNoArticle):
			http.Error(w, err.Error(), http.StatusNotFound)
		case errors.Is(err, keyspace.ErrFull):
			http.Error(w, "the site has reached its memory limit", http.StatusInsufficientStorage)
		default:
			log.Printf("%s: %v", pattern, err)
			http.Error(w, "internal error", http.StatusInternalServerError)
		}
	})
}

func parseID(r *http.Request) (int64, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%w: id is %.40q, and must be an integer", errBadRequest, r.PathValue("id"))
	}
	return id, nil
}

func checkUser(name string) error {
	if !userPattern.MatchString(name) {
		return fmt.Errorf("%w: the user name is %.40q, and must match %v", errBadRequest, name, userPattern)
	}
	return nil
}

func writeKeyTable(out io.Writer, db *keyspace.DB) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "key\ttype\tencoding\telements\tbytes\tbytes per element")
	for _, key := range slices.Sorted(db.All(keyspace.KeyFilter{})) {
		if usage, exists := db.Key(key).Memory(); exists {
			perElement := "-"
			if usage.Elements > 0 {
				perElement = fmt.Sprintf("%.1f", float64(usage.Bytes)/float64(usage.Elements))
			}
			fmt.Fprintf(table, "%s\t%v\t%v\t%d\t%d\t%s\n", key, db.Key(key).Type(), usage.Encoding, usage.Elements, usage.Bytes, perElement)
		}
	}
	return table.Flush()
}
