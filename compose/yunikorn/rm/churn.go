package main

import (
	"fmt"
	"strings"
	"time"
)

const churnPrefix = "churn-"

func isChurn(application string) bool { return strings.HasPrefix(application, churnPrefix) }

// churn loads the core far beyond what real processes could: it asks for slots at a steady rate,
// and the callback gives each back at once. It ends early if the core stops.
func (c *core) churn(perSecond int, length time.Duration) {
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
			c.removeApplication(name)
			return
		case <-c.stopped:
			return
		}
	}
}

// churnBriefly starts many short churns, one after another. With a timer to complete that is as
// short as the gap between two asks, each application ends just as an ask comes.
func (c *core) churnBriefly(count int) {
	for range count {
		go c.churn(500, 100*time.Millisecond)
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
