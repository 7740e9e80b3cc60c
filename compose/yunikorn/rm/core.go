package main

import (
	"log"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/yunikorn-core/pkg/entrypoint"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

const (
	rmID      = "schedchaos"
	partition = "default"
	slots     = 8 // on each worker; an allocation takes one
	queues    = `
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues: [{name: jobs}, {name: churn}]
`
)

// core is one life of the scheduler, from StartAllServices to StopAll, and its callback.
type core struct {
	services *entrypoint.ServiceContext
	manager  *manager
	stopped  chan struct{}
	delay    atomic.Int64 // nanoseconds that each allocation callback takes
	held     atomic.Bool  // allocation callbacks return only after StopAll
}

func startCore(m *manager) *core {
	c := &core{services: entrypoint.StartAllServices(), manager: m, stopped: make(chan struct{})}
	_, err := c.services.RMProxy.RegisterResourceManager(&si.RegisterResourceManagerRequest{
		RmID:        rmID,
		PolicyGroup: "queues",
		Config:      queues,
		ExtraConfig: map[string]string{
			// At INFO, a burst of asks spends its time on logging.
			"log.level":                 "WARN",
			"log.core.entrypoint.level": "INFO",
			// The default history takes many rounds to fill, which looks like a leak.
			"event.ringBufferCapacity": "1000",
		},
	}, c)
	must(err)
	return c
}

func (c *core) stop() {
	c.services.StopAll()
	close(c.stopped)
}

// must is for errors that leave nothing to test, such as a core that refuses our registration.
func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func resource(count int64) *si.Resource {
	return &si.Resource{Resources: map[string]*si.Quantity{"vcore": {Value: count}}}
}

func (c *core) updateWorker(name string, action si.NodeInfo_ActionFromRM) {
	must(c.services.RMProxy.UpdateNode(&si.NodeRequest{RmID: rmID, Nodes: []*si.NodeInfo{
		{NodeID: name, Action: action, SchedulableResource: resource(slots)},
	}}))
}

func (c *core) addApplication(name, queue string) {
	must(c.services.RMProxy.UpdateApplication(&si.ApplicationRequest{RmID: rmID, New: []*si.AddApplicationRequest{{
		ApplicationID: name,
		QueueName:     queue,
		PartitionName: partition,
		Ugi:           &si.UserGroupInformation{User: "chaos", Groups: []string{"chaos"}},
	}}}))
}

func (c *core) removeApplication(name string) {
	must(c.services.RMProxy.UpdateApplication(&si.ApplicationRequest{RmID: rmID, Remove: []*si.RemoveApplicationRequest{
		{ApplicationID: name, PartitionName: partition},
	}}))
}

// ask requests a slot. With a worker named, it reports a slot that is already taken.
func (c *core) ask(application, key, worker string) {
	must(c.services.RMProxy.UpdateAllocation(&si.AllocationRequest{RmID: rmID, Allocations: []*si.Allocation{{
		AllocationKey:    key,
		ApplicationID:    application,
		PartitionName:    partition,
		NodeID:           worker,
		ResourcePerAlloc: resource(1),
	}}}))
}

func (c *core) release(application, key string) {
	must(c.services.RMProxy.UpdateAllocation(&si.AllocationRequest{RmID: rmID, Releases: &si.AllocationReleasesRequest{
		AllocationsToRelease: []*si.AllocationRelease{{
			AllocationKey:   key,
			ApplicationID:   application,
			PartitionName:   partition,
			TerminationType: si.TerminationType_STOPPED_BY_RM,
		}},
	}}))
}

func (c *core) UpdateAllocation(response *si.AllocationResponse) error {
	time.Sleep(time.Duration(c.delay.Load()))
	if c.held.Load() {
		log.Print("holding the allocation callback")
		<-c.stopped
	}
	for _, allocation := range response.New {
		if isChurn(allocation.ApplicationID) {
			c.release(allocation.ApplicationID, allocation.AllocationKey)
		} else {
			c.manager.allocated(c, allocation.ApplicationID, allocation.AllocationKey, allocation.NodeID)
		}
	}
	for _, release := range response.Released {
		c.manager.evicted(c, release.ApplicationID, release.AllocationKey)
	}
	for _, rejection := range response.RejectedAllocations {
		gone := strings.HasPrefix(rejection.Reason, "failed to find application")
		// Churn's application completes too if a starved process leaves it idle for long enough.
		name := rejection.ApplicationID
		if !gone || !(isChurn(name) || c.manager.resubmit(c, name, rejection.AllocationKey)) {
			log.Printf("the core rejected %s: %s", rejection.AllocationKey, rejection.Reason)
		}
	}
	return nil
}

func (c *core) UpdateApplication(response *si.ApplicationResponse) error {
	for _, rejection := range response.Rejected {
		log.Printf("the core rejected %s: %s", rejection.ApplicationID, rejection.Reason)
	}
	return nil
}

func (c *core) UpdateNode(response *si.NodeResponse) error {
	for _, rejection := range response.Rejected {
		log.Printf("the core rejected %s: %s", rejection.NodeID, rejection.Reason)
	}
	return nil
}

// Any job fits any worker, nothing is preempted and there is no autoscaler to tell.

func (c *core) Predicates(*si.PredicatesArgs) error { return nil }

func (c *core) PreemptionPredicates(*si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	return &si.PreemptionPredicatesResponse{Success: false}
}

func (c *core) SendEvent([]*si.EventRecord) {}

func (c *core) UpdateContainerSchedulingState(*si.UpdateContainerSchedulingStateRequest) {}
