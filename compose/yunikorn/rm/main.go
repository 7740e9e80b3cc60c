// A small resource manager that embeds the real YuniKorn core, as the Kubernetes shim does.
// The core answers on :9080; the control API on :8080 submits jobs and disturbs the core.
package main

import (
	"flag"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/apache/yunikorn-core/pkg/scheduler/objects"
)

func main() {
	state := flag.String("state", "jobs.json", "file that keeps unfinished jobs across a crash")
	completing := flag.Duration("completing", 30*time.Second, "how long an idle application stays Completing")
	flag.Parse()
	log.SetOutput(os.Stdout)
	log.SetFlags(log.LstdFlags | log.Lmicroseconds)
	objects.SetCompletingTimeout(*completing)

	m, err := loadManager(*state)
	if err != nil {
		log.Fatalf("reading %s: %v", *state, err)
	}
	m.restartCore()
	server := http.Server{Addr: ":8080", Handler: controlAPI(m), ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
