// Package forecast is the format of a forecast, and the rules by which forecasts are scored.
//
// A forecast is an entry with two files. The question, which is public, asks whether a
// Chainlink feed will be higher at a time than it is now. The other gives the probability.
package forecast

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// The names of a forecast's files.
const (
	QuestionFile = "question"
	AnswerFile   = "forecast"
)

// Certain is a probability of one, in basis points.
const Certain = 10_000

// A Question asks whether a feed will be higher at a time.
type Question struct {
	Feed  base.Address
	Until base.Time
	// Symbol is the forecaster's name for the feed, or "". It counts only on a chain with no built-in feeds.
	Symbol string
}

// Bytes is the question's file.
func (q Question) Bytes() []byte {
	question := canon.Object("feed", q.Feed, "until", q.Until)
	if q.Symbol != "" {
		question = question.With("symbol", q.Symbol)
	}
	return question.Bytes()
}

// AnswerBytes is the file that gives a probability. Why is not scored, and may be "".
func AnswerBytes(upBps int64, why string) []byte {
	answer := canon.Object("upBps", upBps)
	if why != "" {
		answer = answer.With("why", why)
	}
	return answer.Bytes()
}

// A Forecast is what a record and its files say, and when it was sealed.
type Forecast struct {
	Seq int64
	// Question is zero, and Unreadable says why, if there is no one public question.
	Question
	Unreadable string
	// UpBps counts only if Shown.
	UpBps    int64
	Shown    bool
	SealedAt base.Time
}

// Read reports false for a record that is no forecast. content gives the record's
// file with an index, or nil for one that is withheld.
func Read(r *record.Record, content func(index int) []byte) (f Forecast, ok bool) {
	files := r.Files()
	question, questions := find(files, QuestionFile)
	if questions == 0 || r.Label(r.Value()) != "entry" {
		return f, false
	}
	f.Seq = r.Seq
	switch {
	case questions > 1:
		f.Unreadable = TwoQuestions
	case files[question].Salted:
		f.Unreadable = PrivateQuestion
	default:
		f.Question, f.Unreadable = parseQuestion(content(question))
	}
	if answer, answers := find(files, AnswerFile); answers == 1 {
		upBps, isWhole := parse(content(answer)).Get("upBps").Int()
		if isWhole && 0 <= upBps && upBps <= Certain {
			f.UpBps, f.Shown = upBps, true
		}
	}
	return f, true
}

func find(files []record.File, name string) (index, count int) {
	for i, file := range files {
		if file.Name == name {
			index, count = i, count+1
		}
	}
	return index, count
}

func parseQuestion(file []byte) (q Question, unreadable string) {
	v := parse(file)
	feed, badFeed := base.ParseAddress(v.Get("feed").Str())
	until, badTime := base.ParseTime(v.Get("until").Str())
	if badFeed != nil || badTime != nil {
		return q, BadQuestion
	}
	q = Question{Feed: feed, Until: until}
	if symbol := v.Get("symbol").Str(); isTicker(symbol) {
		q.Symbol = symbol
	}
	return q, ""
}

// isTicker leaves out what could be a sentence, or a spreadsheet's formula.
func isTicker(text string) bool {
	for i, c := range []byte(text) {
		letter := 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z'
		if !letter && (i == 0 || c != '.' && (c < '0' || c > '9')) {
			return false
		}
	}
	return len(text) <= 12
}

// parse gives null for a file that is not JSON.
func parse(saved []byte) (v canon.Value) {
	if data, err := canon.Decode(saved); err == nil {
		if parsed, err := canon.Parse(data); err == nil {
			return parsed
		}
	}
	return v
}
