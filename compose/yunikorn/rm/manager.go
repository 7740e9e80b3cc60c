package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

var workers = []string{"worker1", "worker2", "worker3"}

// job is one application with one allocation, which runs as a child process.
type job struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`

	evictions int
	evicted   bool // and not submitted again since
	worker    string
	process   *os.Process
}

// key names the job's current allocation, so that news of an earlier one can be told apart.
func (j *job) key() string { return fmt.Sprintf("%s.%d", j.Name, j.evictions) }

func (j *job) kill() {
	if j.process != nil {
		_ = syscall.Kill(-j.process.Pid, syscall.SIGKILL) // it may have just ended
	}
	j.process, j.worker = nil, ""
}

// manager holds the unfinished jobs. The core stores nothing, so each new one is told of them.
type manager struct {
	restarting sync.Mutex

	mu    sync.Mutex
	core  *core // nil during a restart
	jobs  map[string]*job
	state string
}

func loadManager(state string) (*manager, error) {
	m := &manager{jobs: map[string]*job{}, state: state}
	data, err := os.ReadFile(state)
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	}
	if err != nil {
		return nil, err
	}
	return m, json.Unmarshal(data, &m.jobs)
}

func (m *manager) save() {
	data, err := json.Marshal(m.jobs)
	must(err)
	must(os.WriteFile(m.state+".new", data, 0o600))
	must(os.Rename(m.state+".new", m.state))
}

// restartCore stops the core, if there is one, and starts another in this process.
func (m *manager) restartCore() {
	m.restarting.Lock()
	defer m.restarting.Unlock()

	m.mu.Lock()
	old := m.core
	m.core = nil
	m.mu.Unlock()
	// Not under mu: that would stall the callback and widen the very race that we measure.
	if old != nil {
		old.stop()
	}
	fresh := startCore(m)

	m.mu.Lock()
	defer m.mu.Unlock()
	m.core = fresh
	// Workers open only once they hold their old allocations, or those slots could be given away.
	for _, worker := range workers {
		fresh.updateWorker(worker, si.NodeInfo_CREATE_DRAIN)
	}
	for _, j := range m.jobs {
		m.announce(j)
	}
	for _, worker := range workers {
		fresh.updateWorker(worker, si.NodeInfo_DRAIN_TO_SCHEDULABLE)
	}
	log.Printf("core started with %d jobs", len(m.jobs))
}

// withCore calls use between restarts.
func (m *manager) withCore(use func(*core)) {
	m.restarting.Lock()
	defer m.restarting.Unlock()
	use(m.core)
}

func (m *manager) announce(j *job) {
	if m.core != nil {
		m.core.addApplication(j.Name, "root.jobs")
		m.core.ask(j.Name, j.key(), j.worker)
	}
}

// submit reports whether the job's name was free.
func (m *manager) submit(j *job) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.jobs[j.Name] != nil {
		return false
	}
	m.jobs[j.Name] = j
	m.save()
	m.announce(j)
	return true
}

func (m *manager) cancel(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if j := m.jobs[name]; j != nil {
		j.kill()
		delete(m.jobs, name)
		m.save()
		if m.core != nil {
			m.core.removeApplication(name)
		}
	}
}

// current finds the job that a callback is about, or nil if the news is stale.
func (m *manager) current(from *core, name, key string) *job {
	if j := m.jobs[name]; from == m.core && j != nil && j.key() == key {
		return j
	}
	return nil
}

func (m *manager) allocated(from *core, name, key, worker string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	j := m.current(from, name, key)
	if j == nil || j.process != nil { // a new core confirms the allocations that we told it of
		return
	}
	command := exec.Command(j.Command[0], j.Command[1:]...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		log.Printf("%s cannot start: %v", name, err)
		m.finish(j)
		return
	}
	j.process, j.worker = command.Process, worker
	log.Printf("%s runs on %s", name, worker)
	go m.await(j, command)
}

func (m *manager) await(j *job, command *exec.Cmd) {
	_ = command.Wait() // the core has no notion of an exit status
	m.mu.Lock()
	defer m.mu.Unlock()
	if j.process == command.Process {
		log.Printf("%s ended: %s", j.Name, command.ProcessState)
		m.finish(j)
	}
}

func (m *manager) finish(j *job) {
	delete(m.jobs, j.Name)
	m.save()
	if m.core != nil {
		m.core.release(j.Name, j.key())
	}
}

// evicted asks again for a job whose allocation the core took away.
func (m *manager) evicted(from *core, name, key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if j := m.current(from, name, key); j != nil {
		log.Printf("%s was evicted", name)
		j.kill()
		j.evictions++
		j.evicted = true
		from.release(name, key) // the core keeps the ask of an allocation that it removed
		from.ask(name, j.key(), "")
	}
}

// resubmit reports whether a rejected ask was that of an evicted job, whose application completed
// while it was idle. Only now is the id safe to use again: see reuseIDs.
func (m *manager) resubmit(from *core, name, key string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	j := m.current(from, name, key)
	if j == nil || !j.evicted {
		return false
	}
	log.Printf("%s is submitted again", name)
	j.evicted = false
	m.announce(j)
	return true
}
