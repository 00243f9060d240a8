//go:build js

// Command wasm is the verifier as a WebAssembly module: package verify, with
// JavaScript's fetch for its input. Its loader, in js/, is the public face.
package main

import (
	"bytes"
	"context"
	"syscall/js"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/statement"
	"github.com/sealbook/sealbook/shared/verify"
)

func main() {
	// Not the page's global object: js/program.js makes one for each program.
	exports := js.Global().Get("sealbook")
	exports.Set("answer", js.FuncOf(func(_ js.Value, args []js.Value) any {
		answer(args[0].Int(), args[1])
		return nil
	}))
	exports.Set("run", js.FuncOf(func(_ js.Value, args []js.Value) any {
		// A callback that waited for fetch would deadlock.
		go run(args[0], host{args[1]})
		return nil
	}))
	select {}
}

func run(job js.Value, h host) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	ctx = evm.OnWaiting(ctx, func(w evm.Waiting) {
		h.js.Call("emit", "waiting", string(canon.Object("rpc", w.RPC, "waited", w.Waited.Unix(), "limit", w.Limit.Unix()).Bytes()))
	})
	result, err := work(ctx, job, h)
	if err == nil {
		h.js.Call("end", toJS(result))
		return
	}
	name := "Error"
	switch err.(type) { //nolint:errorlint // none is ever wrapped, and errors.As needs reflection
	case *verify.InputError, *statement.InputError, *canon.Error:
		name = "InputError"
	case *record.InvalidError:
		name = "InvalidRecordError"
	case *record.NewerError:
		name = "NewerVersionError"
	}
	h.js.Call("end", map[string]any{"name": name, "message": err.Error()})
}

// work does one of the jobs that js/jobs.js makes.
func work(ctx context.Context, job js.Value, h host) ([]byte, error) {
	url, data := text(job.Get("url")), toGo(job.Get("bytes"))
	switch text(job.Get("op")) {
	case "verify":
		if url != "" {
			return reported(verify.CheckAt(ctx, url, options(job, h)))
		}
		return reported(verify.Check(ctx, data, options(job, h)))
	case "audit":
		o := options(job, h)
		o.Scan, o.Parallel = spread(h, job.Get("threads").Int())
		return reported(verify.Audit(ctx, url, o))
	case "score":
		return reported(verify.Score(ctx, url, options(job, h)))
	case "statement":
		return reported(statement.Read(ctx, url, statementOptions(job, h)))
	case "otherDesks":
		return reported(statement.ReadOthers(ctx, url, statementOptions(job, h)))
	case "statementCsv":
		return statement.CSV(ctx, data, statementOptions(job, h))
	case "scan":
		return scan(ctx, h, url, job.Get("lines").Int()), nil
	case "proof":
		return verify.Proof(ctx, url, options(job, h))
	case "hash":
		parsed, err := record.Parse(data)
		if err != nil {
			return nil, err
		}
		return []byte(parsed.Fingerprint.String()), nil
	default:
		decoded, err := canon.Decode(data)
		if err != nil {
			return nil, err
		}
		return canon.Canonical(decoded)
	}
}

func reported(report interface{ JSON() []byte }, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return report.JSON(), nil
}

func options(job js.Value, h host) verify.Options {
	return verify.Options{
		Transport:   h,
		Files:       h,
		RPC:         texts(job.Get("rpc")),
		OfferedRPC:  texts(job.Get("offeredRpc")),
		TrustKeys:   texts(job.Get("trustKey")),
		Desk:        text(job.Get("desk")),
		Tx:          text(job.Get("tx")),
		Finality:    text(job.Get("finality")),
		Name:        text(job.Get("name")),
		Deep:        job.Get("deep").Truthy(),
		RecordsOnly: job.Get("recordsOnly").Truthy(),
		Site:        text(job.Get("site")),
		Expect:      text(job.Get("expect")),
		Sample:      whole(job.Get("sample")),
		Random:      bytes.NewReader(toGo(job.Get("seed"))),
		Shown:       shown(job),
		OnStep:      func(step verify.Step) { h.js.Call("emit", "check", string(step.JSON())) },
		OnProgress: func(p verify.Progress) {
			h.js.Call("emit", "progress", string(canon.Object("phase", p.Phase, "done", p.Done, "total", p.Total).Bytes()))
		},
	}
}

func statementOptions(job js.Value, h host) statement.Options {
	common := options(job, h)
	o := statement.Options{
		Transport: h, Files: h, RPC: common.RPC, OfferedRPC: common.OfferedRPC, Desk: common.Desk,
		ChainID: uint64(job.Get("chainId").Float()), TrustFeeds: texts(job.Get("trustFeed")), CSVFor: text(job.Get("for")),
		OnProgress: func(p statement.Progress) { common.OnProgress(verify.Progress(p)) },
	}
	for i, at := 0, job.Get("at"); i < at.Length(); i++ {
		time, block := at.Index(i).Get("time").Float(), at.Index(i).Get("block").Float()
		o.At = append(o.At, statement.Moment{Time: base.Time(time), Block: uint64(block)})
	}
	return o
}

func shown(job js.Value) archive.Shown {
	s := archive.Shown{Record: toGo(job.Get("record")), Snapshot: toGo(job.Get("snapshot")), Mandate: toGo(job.Get("mandate"))}
	if files := job.Get("files"); files.Truthy() {
		for i := range files.Length() {
			s.Files = append(s.Files, toGo(files.Index(i)))
		}
	}
	return s
}

// whole gives 0 for undefined.
func whole(value js.Value) int {
	if !value.Truthy() {
		return 0
	}
	return value.Int()
}

// text gives "" for undefined.
func text(value js.Value) string {
	if !value.Truthy() {
		return ""
	}
	return value.String()
}

func texts(list js.Value) (all []string) {
	for i := range list.Length() {
		all = append(all, text(list.Index(i)))
	}
	return all
}
