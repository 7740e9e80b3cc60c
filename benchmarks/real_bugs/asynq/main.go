// An asynq worker, or the front that submits and lists tasks.
// Usage: main worker|front REDIS_ADDRESS PORT
package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	_ "net/http/pprof"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/go-redis/redis/v8"
	"github.com/hibiken/asynq"
)

const taskKeyPrefix = "asynq:{default}:t:"

func main() {
	role, address, port := os.Args[1], os.Args[2], os.Args[3]
	serve := func() { log.Fatal(http.ListenAndServe("127.0.0.1:"+port, nil)) }
	if role == "front" {
		addRoutes(address)
		serve()
	}
	go serve()
	server := asynq.NewServer(asynq.RedisClientOpt{Addr: address}, asynq.Config{
		Concurrency:              2,
		DelayedTaskCheckInterval: time.Second,
		RetryDelayFunc:           func(int, error, *asynq.Task) time.Duration { return time.Second },
	})
	if err := server.Run(asynq.HandlerFunc(run)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, task *asynq.Task) error {
	name, _ := asynq.GetTaskID(ctx)
	return exec.CommandContext(ctx, os.Getenv("LEDGER_JOB"), name, string(task.Payload())).Run()
}

func addRoutes(address string) {
	client := asynq.NewClient(asynq.RedisClientOpt{Addr: address})
	route("/submit", func(request *http.Request) (any, error) {
		var job struct{ Name, Runtime string }
		if err := json.NewDecoder(request.Body).Decode(&job); err != nil {
			return nil, err
		}
		task := asynq.NewTask("run", []byte(job.Runtime))
		_, err := client.Enqueue(task, asynq.TaskID(job.Name), asynq.MaxRetry(4), asynq.Retention(24*time.Hour))
		return map[string]string{"id": job.Name}, err
	})

	// The Inspector lists one state at a time, and would miss a task that moves meanwhile.
	store := redis.NewClient(&redis.Options{Addr: address})
	route("/jobs", func(request *http.Request) (any, error) {
		keys, err := store.Keys(request.Context(), taskKeyPrefix+"*").Result()
		rows := []map[string]string{}
		for _, key := range keys {
			state, err := store.HGet(request.Context(), key, "state").Result()
			if err != nil {
				return nil, err
			}
			rows = append(rows, map[string]string{"id": strings.TrimPrefix(key, taskKeyPrefix), "state": state})
		}
		return rows, err
	})
}

func route(path string, call func(*http.Request) (any, error)) {
	http.HandleFunc(path, func(response http.ResponseWriter, request *http.Request) {
		if answer, err := call(request); err != nil {
			http.Error(response, err.Error(), http.StatusServiceUnavailable)
		} else {
			json.NewEncoder(response).Encode(answer)
		}
	})
}
