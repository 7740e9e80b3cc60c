package main

import (
	"fmt"
	"strings"
	"time"
)

const churnPrefix = "churn-"

func isChurn(application string) bool { return strings.HasPrefix(application, churnPrefix) }

// churn loads the core far beyond what real processes could: it asks for slots at a steady rate,
// and the callback gives each back at once. It ends early if the core stops. The application is
// left to complete, as a job's is, since removing it while an ask is being placed leaks a slot.
func (c *core) churn(perSecond int, length time.Duration) (application string, isWhole bool) {
	name := fmt.Sprint(churnPrefix, time.Now().UnixNano())
	c.addApplication(name, "root.churn")
	ticker := time.NewTicker(time.Second / time.Duration(perSecond))
	defer ticker.Stop()
	end := time.After(length)
	for i := 0; ; i++ {
		select {
		case <-ticker.C:
			c.ask(name, fmt.Sprintf("%s.%d", name, i), "")
		case <-end:
			return name, true
		case <-c.stopped:
			return name, false
		}
	}
}

// churnBriefly starts many short churns, one after another, and removes each at its end. With a
// timer to complete as short as the gap between two asks, each ends just as an ask comes.
func (c *core) churnBriefly(count int) {
	for range count {
		go func() {
			if application, isWhole := c.churn(500, 100*time.Millisecond); isWhole {
				c.removeApplication(application)
			}
		}()
		time.Sleep(5 * time.Millisecond)
	}
}

// reuseIDs removes applications and at once adds others under the same ids. The core cleans up
// after a removed one later and by id, so it may hit the new one.
func (c *core) reuseIDs(count int) {
	for i := range count {
		name := fmt.Sprint(churnPrefix, "reused-", i)
		c.addApplication(name, "root.churn")
		c.ask(name, name+".0", "")
		c.removeApplication(name)
		c.addApplication(name, "root.churn")
		c.ask(name, name+".1", "")
	}
}
