// This example checks a proof with package verify: go run . PROOF [RPC...]
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: go run . PROOF [RPC...]")
	}
	proof, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	report, err := verify.Check(context.Background(), proof, verify.Options{Transport: web{}, RPC: os.Args[2:]})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s\n", report.Verdict, report.Summary)
	for _, caveat := range report.Caveats {
		fmt.Println("But:", caveat.Text)
	}
	if report.Verdict != verify.Verified {
		os.Exit(1)
	}
}

// web is how the verifier reaches an RPC: it opens no socket of its own.
type web struct{}

func (web) Post(ctx context.Context, url string, body []byte, limit base.Time) (answer evm.Response, err error) {
	start := time.Now()
	defer func() { answer.Took = base.Time(time.Since(start).Milliseconds()) }()
	ctx, cancel := context.WithTimeout(ctx, time.Duration(limit)*time.Millisecond)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return answer, errors.Unwrap(err) // without the URL, which may hold a key
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer, errors.Unwrap(err)
	}
	defer response.Body.Close()
	answer.Status = response.StatusCode
	answer.Body, err = io.ReadAll(io.LimitReader(response.Body, evm.MaxAnswerSize+1))
	if len(answer.Body) > evm.MaxAnswerSize {
		return answer, evm.ErrTooLarge
	}
	return answer, err
}

func (web) Wait(ctx context.Context, span base.Time) error {
	select {
	case <-time.After(time.Duration(span) * time.Millisecond):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
