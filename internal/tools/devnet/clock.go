package devnet

import (
	"time"

	"github.com/sealbook/sealbook/internal/clock"
)

// While the chain follows the wall clock.
const (
	blockEvery = 3 * time.Second
	moveEvery  = time.Minute
)

// Now is the chain's time, which the next block will bear.
func (c *Chain) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.clock()
}

func (c *Chain) clock() time.Time {
	if wall := clock.Time().UTC(); c.follows && wall.After(c.now) {
		return wall
	}
	return c.now
}

// Advance moves the clock on by d; see AdvanceTo.
func (c *Chain) Advance(d time.Duration) {
	c.locked(func() { c.advance(c.clock().Add(d), time.Hour) })
}

// AdvanceTo moves the clock to t and makes a block there. The market moves at
// each hour on the way and at t. A time that is not ahead does nothing.
func (c *Chain) AdvanceTo(t time.Time) {
	c.locked(func() { c.advance(t, time.Hour) })
}

func (c *Chain) advance(to time.Time, step time.Duration) {
	for to.After(c.now) {
		next := c.now.Truncate(step).Add(step)
		if next.After(to) || c.market.still {
			next = to.UTC()
		}
		c.market.pass(c.now, next)
		c.now = next
		c.moveMarket()
	}
}

// FollowWallClock catches up with the real time and keeps to it, with a block
// every few seconds and a move of the market every minute.
func (c *Chain) FollowWallClock() {
	c.locked(func() {
		if !c.follows {
			c.advance(clock.Time(), time.Hour)
			c.follows = true
			go c.tick()
		}
	})
}

func (c *Chain) tick() {
	ticker := time.NewTicker(blockEvery)
	defer ticker.Stop()
	for {
		select {
		case <-c.closing:
			return
		case <-ticker.C:
		}
		c.locked(func() {
			if now := c.clock(); now.Sub(c.now) >= moveEvery {
				// Blocks bear the wall clock's time, so hours slept through cannot be filled in.
				c.market.pass(c.now, now)
				c.now = now
				c.moveMarket()
			} else {
				c.next().mine()
			}
		})
	}
}
