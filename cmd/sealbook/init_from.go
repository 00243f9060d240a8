package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
	"github.com/sealbook/sealbook/shared/target"
)

// publishedMandate is the mandate of a published desk's newest decision. For a
// real Desk, its Paper holds the book's value and the contract's caps at that decision.
func publishedMandate(ctx context.Context, location string) (*record.Mandate, error) {
	if location == "" {
		return nil, errors.New("give a published desk's URL or folder")
	}
	location, err := locate(location)
	if err != nil {
		return nil, err
	}
	desk, err := target.Open(ctx, transport.Native{}, location, base.Address{})
	if err != nil {
		return nil, err
	}
	newest, err := newestDecision(ctx, desk)
	if err != nil {
		return nil, err
	}
	file, err := desk.Folder.Mandate(ctx, newest)
	if err != nil {
		return nil, err
	}
	mandate, err := record.ParseMandate(file)
	if err != nil {
		return nil, fmt.Errorf("the mandate of record %d: %w", newest.Seq, err)
	}
	if mandate.Fingerprint() != newest.Mandate {
		return nil, fmt.Errorf("the published mandate is not the one that record %d names", newest.Seq)
	}
	if decision, _, _ := rules.Replay(newest, mandate.Bytes(), nil); mandate.Paper == nil && decision != nil && decision.Summary().Value.Sign() > 0 {
		contract := newest.Value().Get("rules").Get("inputs").Get("desk")
		perAction, perActionErr := config.ParseUSDG(contract.Get("perActionCapUsdg").Str())
		daily, dailyErr := config.ParseUSDG(contract.Get("dailyCapUsdg").Str())
		if perActionErr == nil && dailyErr == nil {
			mandate.Paper = &record.Paper{Start: decision.Summary().Value, PerActionCap: perAction, DailyCap: daily}
		}
	}
	return mandate, nil
}

// newestDecision searches the last two files of records for one of Sealbook's own agent.
func newestDecision(ctx context.Context, desk target.Desk) (*record.Record, error) {
	count := desk.Head.Records
	for file := archive.FileOf(count); count > 0 && file >= max(0, archive.FileOf(count)-1); file-- {
		lines, err := archive.ReadLines(ctx, desk.Folder.Files, desk.Folder.Locate(archive.RecordsPath(file)), archive.LinesIn(file, count))
		if err != nil {
			return nil, err
		}
		for i := len(lines) - 1; i >= 0; i-- {
			r, err := record.Parse(lines[i])
			if err != nil {
				return nil, fmt.Errorf("%s, line %d: %w", archive.RecordsPath(file), i+1, err)
			}
			if r.HasMandate && !r.Value().Get("rules").IsNull() {
				return r, nil
			}
		}
	}
	return nil, errors.New("that desk has no recent decision of Sealbook's own agent, so there is no mandate to copy")
}
