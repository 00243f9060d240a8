// Package supervise runs a gateway beside its sealing and an agent's command, and
// stops them in the order in which the last seal covers every record.
package supervise

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/server/gateway/child"
	"github.com/sealbook/sealbook/server/serve"
	"github.com/sealbook/sealbook/shared/base"
)

// How long the last seal may take: when the gateway was told to stop, and when its command has ended by itself.
const (
	stopLimit   = 25 * time.Second
	finishLimit = 3 * time.Minute
)

// A Group is a gateway that is ready to serve, with what runs beside it.
type Group struct {
	Gateway  *gateway.Gateway
	Listener net.Listener
	Sealing  *seal.Service
	Command  *child.Command // nil unless there is one to run
	// OnTerminal makes it wait after the command: for the seal, and then for Ctrl-C.
	OnTerminal bool
	Messages   io.Writer
}

// URL is the gateway's, with no slash at its end.
func (g *Group) URL() string { return strings.TrimSuffix(serve.URL(g.Listener), "/") }

// Run records until the command ends or, with none, until ctx does. It then seals what
// is left. status is the command's exit status, which may come with the seal's error.
func (g *Group) Run(ctx context.Context) (status int, err error) {
	// A command that is told to stop may still make calls.
	background := context.WithoutCancel(ctx)
	sealing, stopSealing := context.WithCancel(background)
	var sealer sync.WaitGroup
	sealer.Go(func() { g.Sealing.Run(sealing) })

	serving, stopServing := context.WithCancel(background)
	defer stopServing()
	ended := make(chan int, 1)
	go func() {
		ended <- g.await(ctx)
		stopServing()
	}()
	// Serve returns once the calls in flight are recorded, so the last seal covers them.
	serveErr := g.Gateway.Serve(serving, g.Listener)
	stopSealing()
	sealer.Wait()

	limit := finishLimit
	if ctx.Err() != nil {
		limit = stopLimit
	}
	// With no key, a gateway that runs by itself leaves the sealing to `seal --watch`.
	if g.Sealing.Seals() || g.Command != nil {
		err = g.Sealing.Finish(background, limit)
	}
	if serveErr != nil {
		return 0, errors.Join(serveErr, err)
	}
	return <-ended, err
}

// await returns when the gateway is to stop, with the command's exit status if there is one.
func (g *Group) await(ctx context.Context) (status int) {
	if g.Command == nil {
		<-ctx.Done()
		return 0
	}
	status, err := g.Command.Run(g.URL())
	if err != nil {
		fmt.Fprintln(g.Messages, "sealbook:", base.PlainLine(err.Error()))
	}
	g.Gateway.AwaitSignatures(ctx)
	if !g.OnTerminal || ctx.Err() != nil {
		return status
	}
	fmt.Fprintln(g.Messages, "The command has ended. Its records are sealed as soon as the operator has gas; Ctrl-C stops the wait.")
	if g.Sealing.AwaitSeal(ctx) == nil {
		fmt.Fprintf(g.Messages, "All that was recorded is sealed. The site stays at %s until Ctrl-C.\n", serve.URL(g.Listener))
		<-ctx.Done()
	}
	return status
}
