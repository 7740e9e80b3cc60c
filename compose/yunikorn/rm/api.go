package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// controlAPI runs any command that it is sent, so it belongs on an internal network.
func controlAPI(m *manager) http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, handle func(*http.Request) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := handle(r); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(map[string]string{"id": r.PathValue("name")})
		})
	}

	// With ?worker=NAME the job is placed already, as a pod with a node name is.
	route("PUT /jobs/{name}", func(r *http.Request) error {
		j := &job{worker: r.URL.Query().Get("worker")}
		if err := json.NewDecoder(r.Body).Decode(j); err != nil {
			return err
		}
		j.Name = r.PathValue("name")
		switch {
		case len(j.Command) == 0:
			return errors.New("a job needs a command")
		case j.worker != "" && !slices.Contains(workers, j.worker):
			return fmt.Errorf("no worker %q", j.worker)
		case isChurn(j.Name) || !m.submit(j):
			return fmt.Errorf("the name %q is taken", j.Name)
		}
		return nil
	})
	route("DELETE /jobs/{name}", func(r *http.Request) error {
		m.cancel(r.PathValue("name"))
		return nil
	})
	route("POST /workers/{name}/replace", func(r *http.Request) error {
		name := r.PathValue("name")
		if !slices.Contains(workers, name) {
			return fmt.Errorf("no worker %q", name)
		}
		m.withCore(func(c *core) {
			c.updateWorker(name, si.NodeInfo_DECOMISSION)
			c.updateWorker(name, si.NodeInfo_CREATE)
		})
		return nil
	})
	route("POST /reuse-ids", func(*http.Request) error {
		// The answer must get out before the core can panic.
		time.AfterFunc(200*time.Millisecond, func() { m.withCore(func(c *core) { c.reuseIDs(500) }) })
		return nil
	})
	route("POST /churn-briefly", func(*http.Request) error {
		time.AfterFunc(200*time.Millisecond, func() { m.withCore(func(c *core) { go c.churnBriefly(2000) }) })
		return nil
	})
	route("POST /restart", func(*http.Request) error {
		m.restartCore()
		return nil
	})

	// These three last until the next restart at most.
	route("POST /callback/hold", func(*http.Request) error {
		m.withCore(func(c *core) { c.held.Store(true) })
		return nil
	})
	route("POST /callback/delay", func(r *http.Request) error {
		delay, err := time.ParseDuration(r.FormValue("by"))
		if err == nil {
			m.withCore(func(c *core) { c.delay.Store(int64(delay)) })
		}
		return err
	})
	route("POST /churn", func(r *http.Request) error {
		rate, err := strconv.Atoi(r.FormValue("rate"))
		if err != nil || rate < 1 || rate > 100_000 {
			return errors.New("rate must be from 1 to 100000 asks a second")
		}
		length, err := time.ParseDuration(r.FormValue("for"))
		if err == nil {
			m.withCore(func(c *core) { go c.churn(rate, length) })
		}
		return err
	})
	return mux
}
