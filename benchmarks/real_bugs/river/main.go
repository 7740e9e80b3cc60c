// A River worker, or the front that makes the tables and submits and lists jobs.
// Usage: main worker|front POSTGRES_ADDRESS PORT
package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	_ "net/http/pprof"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
)

const period = 5 * time.Second

const listJobs = `SELECT coalesce(json_agg(json_build_object(
	'id', id, 'name', args->>'name', 'state', state,
	'tick', metadata->'due'
)), '[]') FROM river_job`

const isLeader = `SELECT EXISTS (SELECT FROM river_leader WHERE leader_id = $1 AND expires_at > now())`

type runArgs struct {
	Name    string `json:"name"`
	Runtime string `json:"runtime"`
}

func (runArgs) Kind() string { return "run" }

// wholePeriods keeps the ticks in step when another worker takes the lead.
type wholePeriods struct{}

func (wholePeriods) Next(now time.Time) time.Time { return now.Truncate(period).Add(period) }

// noteDue keeps the time at which a tick was due, since a retry overwrites scheduled_at.
func noteDue(_ context.Context, params *rivertype.JobInsertParams) error {
	params.Metadata = must(json.Marshal(map[string]int64{"due": params.ScheduledAt.Unix()}))
	return nil
}

type retrySoon struct{}

func (retrySoon) NextRetry(*rivertype.JobRow) time.Time { return time.Now().Add(time.Second) }

func main() {
	role, address, port := os.Args[1], os.Args[2], os.Args[3]
	ctx := context.Background()
	pool := must(pgxpool.New(ctx, "postgres://postgres@"+address+"/postgres?sslmode=disable"))
	serve := func() { log.Fatal(http.ListenAndServe("127.0.0.1:"+port, nil)) }
	awaitTables(ctx, pool, role == "front")
	if role == "front" {
		addRoutes(pool)
		serve()
	}
	work(ctx, pool, serve)
}

func awaitTables(ctx context.Context, pool *pgxpool.Pool, makeThem bool) {
	migrator := must(rivermigrate.New(riverpgxv5.New(pool), nil))
	for ; ; time.Sleep(200 * time.Millisecond) {
		if makeThem && pool.Ping(ctx) == nil {
			must(migrator.Migrate(ctx, rivermigrate.DirectionUp, nil))
		}
		if made, _ := migrator.ExistingVersions(ctx); len(made) == len(migrator.AllVersions()) {
			return
		}
	}
}

func work(ctx context.Context, pool *pgxpool.Pool, serve func()) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(run))
	tick := func() (river.JobArgs, *river.InsertOpts) { return runArgs{"periodic", "0.2"}, nil }
	periodic := []*river.PeriodicJob{river.NewPeriodicJob(wholePeriods{}, tick, nil)}
	client := must(river.NewClient(riverpgxv5.New(pool), &river.Config{
		Queues:       map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 2}},
		Workers:      workers,
		PeriodicJobs: periodic,
		Hooks:        []rivertype.Hook{river.HookInsertBeginFunc(noteDue)},
		MaxAttempts:  5,
		RetryPolicy:  retrySoon{},
		// The defaults are a minute and an hour.
		JobTimeout:           10 * time.Second,
		RescueStuckJobsAfter: 10 * time.Second,
	}))
	route("/leads", func(request *http.Request) (any, error) {
		var leads bool
		err := pool.QueryRow(request.Context(), isLeader, client.ID()).Scan(&leads)
		return map[string]bool{"leads": leads}, err
	})
	terminated, _ := signal.NotifyContext(ctx, syscall.SIGTERM)
	if err := client.Start(ctx); err != nil {
		log.Fatal(err)
	}
	go serve()
	<-terminated.Done()
	if err := client.Stop(ctx); err != nil {
		log.Fatal(err)
	}
}

// run gives the ledger the job's id, since ticks have no names of their own.
func run(ctx context.Context, job *river.Job[runArgs]) error {
	id := strconv.FormatInt(job.ID, 10)
	return exec.CommandContext(ctx, os.Getenv("LEDGER_JOB"), id, job.Args.Runtime).Run()
}

func addRoutes(pool *pgxpool.Pool) {
	client := must(river.NewClient(riverpgxv5.New(pool), &river.Config{MaxAttempts: 5}))
	route("/submit", func(request *http.Request) (any, error) {
		var args runArgs
		if err := json.NewDecoder(request.Body).Decode(&args); err != nil {
			return nil, err
		}
		result, err := client.Insert(request.Context(), args, nil)
		if err != nil {
			return nil, err
		}
		return map[string]int64{"id": result.Job.ID}, nil
	})
	route("/jobs", func(request *http.Request) (any, error) {
		var rows json.RawMessage
		err := pool.QueryRow(request.Context(), listJobs).Scan(&rows)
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

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
